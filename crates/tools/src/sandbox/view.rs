//! The sandbox's limits, for the tools that work inside counsel.

use std::path::Path;

use super::layout::{Access, Layout};
use super::policy::Policy;
use crate::call::ToolError;
use crate::paths::resolve;

/// It takes paths whose links are resolved. The default has no limits.
#[derive(Default)]
pub struct View {
    layout: Option<Layout>,
    is_planning: bool,
}

impl Policy {
    /// Whether commands are kept from reading a path whose links are resolved.
    pub fn hides(&self, real: &Path) -> bool {
        View::new(Layout::of(self, None), self.read_only).hides(real)
    }
}

impl View {
    pub(super) fn new(layout: Layout, is_planning: bool) -> Self {
        Self { layout: Some(layout), is_planning }
    }

    pub fn hides(&self, path: &Path) -> bool {
        let Some(layout) = &self.layout else { return false };
        // A process's files there hold its environment and its memory.
        let in_proc = path.strip_prefix("/proc").unwrap_or(Path::new("")).to_string_lossy();
        in_proc.starts_with(|first: char| first.is_ascii_digit()) || layout.access(path) == Access::Hidden
    }

    pub fn check_readable(&self, path: &Path) -> Result<(), ToolError> {
        if self.hides(path) {
            return Err(ToolError::failed(format!("The sandbox hides {}.", path.display())));
        }
        Ok(())
    }

    pub fn check_writable<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> Result<(), ToolError> {
        let Some(layout) = &self.layout else { return Ok(()) };
        for path in paths {
            self.check_one(layout, &resolve(path))?;
        }
        Ok(())
    }

    fn check_one(&self, layout: &Layout, path: &Path) -> Result<(), ToolError> {
        self.check_readable(path)?;
        let is_watched = layout.watched.iter().any(|watched| watched == path);
        let why = match layout.access(path) {
            Access::Write if !is_watched => return Ok(()),
            Access::Write | Access::Guarded => "it steers programs that run outside",
            _ if self.is_planning => "the project is read-only while planning",
            _ => "it is outside the project and the other writable folders",
        };
        let path = path.display();
        Err(ToolError::failed(format!(
            "The sandbox keeps {path} from being changed: {why}. If it must change, ask the user, or call bash with \
             `outside`."
        )))
    }
}

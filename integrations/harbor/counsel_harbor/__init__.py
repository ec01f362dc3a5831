"""counsel as an agent of Harbor: `harbor run -a counsel_harbor:Counsel`."""

from counsel_harbor.agent import Counsel

__all__ = ["Counsel"]

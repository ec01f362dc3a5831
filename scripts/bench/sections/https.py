"""The start with a test certificate, trusted beside all of the system's roots."""

import contextlib
import ssl
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from agents import Agent
from figures import Figures, duration, memory
from plan import Plan
from sandbox import sandbox
from tables import by_case
from turn import take_turn

SYSTEM_ROOTS = Path("/etc/ssl/certs/ca-certificates.crt")


@contextlib.contextmanager
def certificate(agent: Agent) -> Iterator[tuple[ssl.SSLContext, Path]]:
    """Gives the server's side of it, and a file of roots that includes it."""
    with sandbox(agent) as place:
        key, public, roots = (place.root / name for name in ("key.pem", "certificate.pem", "roots.pem"))
        place.execute(
            *("openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"),
            *("-keyout", key, "-out", public),
        )
        roots.write_text(SYSTEM_ROOTS.read_text() + public.read_text())
        secure = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        secure.load_cert_chain(public, key)
        yield secure, roots


def tables(plan: Plan) -> Iterator[str]:
    with certificate(plan.counsel) as (secure, roots):
        providers = {"HTTP": None, "HTTPS, with the system's roots and a test certificate": secure}
        cases = {
            name: plan.in_turns(name, plan.counsels, partial(measure, tls, roots)) for name, tls in providers.items()
        }
    yield by_case(plan, "Provider", cases)


def measure(tls: ssl.SSLContext | None, roots: Path, agent: Agent) -> Figures:
    with sandbox(agent, tls=tls) as place:
        place.environment["SSL_CERT_FILE"] = str(roots)
        take_turn(place)
        turn = take_turn(place)
    return {"First request": duration(turn.seconds_to_request), "Peak memory": memory(turn.peak_bytes)}

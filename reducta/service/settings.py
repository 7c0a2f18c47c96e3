"""What the operator decides."""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, Field

MEGABYTE = 2**20
TOKEN, READ_TOKEN = "REDUCTA_TOKEN", "REDUCTA_READ_TOKEN"


class Limits(BaseModel, frozen=True):
    workers: int = Field(description="Runs at once.")
    queue: int = Field(description="Runs that may wait.")
    run_seconds: float = Field(description="The longest run.")
    answer_seconds: float = Field(description="The longest check, draft, listing or scoring.")
    memory_mb: int = Field(description="For one job, with its child processes.")
    upload_mb: int = Field(description="The largest data file.")
    request_mb: int = Field(2, description="The largest body of any other request.")


@dataclass(frozen=True)
class Scope:
    """All that a worker is told. It holds no token."""

    folder: Path
    store: Path
    variables: tuple[str, ...] = ()
    databases: tuple[str, ...] = field(default=(), repr=False)
    jobs: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True)
class Settings:
    scope: Scope
    limits: Limits
    token: str = field(repr=False)
    read_token: str = field(repr=False)
    host: str = "127.0.0.1"
    urls: tuple[str, ...] = ()
    """The origins at which a proxy or a name offers the service."""

    @property
    def on_loopback(self) -> bool:
        address = ip_address(self.host)
        return address.is_loopback if address else self.host == "localhost"


def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None

"""Which agent may call which tool."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict


@dataclass(frozen=True)
class Verdict:
    agent: str
    tool: str
    arguments: str
    allowed: bool


class Policy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    default: Literal["allow", "deny"] = "deny"

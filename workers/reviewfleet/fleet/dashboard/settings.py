"""Flower's options: our defaults, then its own variables and file, then the command line."""

from typing import Any

from flower import command
from tornado.options import Error as OptionError
from tornado.options import options

from reviewfleet.config import is_loopback
from reviewfleet.errors import ConfigError

LOOPBACK = "127.0.0.1"


def configure(**given: Any) -> Any:
    """Set Flower's options, which are global, and return them. An option given as None isn't given."""
    options.logging = "warning"
    try:
        command.apply_env_options()
        command.apply_options("reviewfleet", [])
    except (ValueError, TypeError, OSError, OptionError) as error:
        raise ConfigError(f"a FLOWER_* setting can't be used: {error}") from None
    for name, value in given.items():
        if value is not None:
            setattr(options, name, value)
    options.address = options.address or LOOPBACK  # To Flower, no address means every interface.
    options.url_prefix = (options.url_prefix or "").strip("/")
    if not 0 <= options.port <= 65_535:
        raise ConfigError(f"FLOWER_PORT must be from 0 to 65535, not {options.port}")
    check_access(options.address, options.basic_auth or [], oauth=bool(options.auth))
    command.extract_settings()
    command.setup_logging()
    return options


def check_access(address: str, logins: list[str], *, oauth: bool = False) -> None:
    for login in logins:
        user, _, password = login.partition(":")
        if not (user.strip() and password.strip() and login.isprintable()):
            raise ConfigError(
                "--basic-auth and FLOWER_BASIC_AUTH take user:password, printable and neither empty"
            )
    if not (logins or oauth or is_loopback(address)):
        raise ConfigError(
            f"Flower won't listen on {address} without a login, because it shows records' labels and errors; "
            "set FLOWER_BASIC_AUTH=user:password, or leave the address out"
        )

"""Why a request got no answer. It is told in our own words, since a library's may hold the proxy's password."""

import errno
import socket
import ssl

import aiohttp

from reviewfleet.links.answer import Trouble

PRIVATE, NOT_HTTP_PROXY = "it leads to a private network", "the proxy does not speak HTTP"
_NO_ROUTE = (errno.ENETUNREACH, errno.ENETDOWN, errno.EADDRNOTAVAIL, errno.EPERM, errno.EACCES)
_UNKNOWN_ISSUER = (
    2,
    19,
    20,
    21,
)  # OpenSSL's codes. A browser may know the authority, or fetch what is missing.


def trouble_of(error: Exception, timeout: float) -> tuple[Trouble, str]:
    cause = getattr(error, "certificate_error", None) or getattr(error, "os_error", error)
    if PRIVATE in str(cause):  # Several addresses' errors come as one text.
        return Trouble.PRIVATE, PRIVATE
    if isinstance(error, aiohttp.ClientHttpProxyError):
        refused = Trouble.OUR_NETWORK if error.status == 407 else Trouble.PROXY_REFUSED
        return Trouble.NO_CONNECTION if error.status >= 500 else refused, f"the proxy answered {error.status}"
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return Trouble.OUR_NETWORK, "the proxy can't be reached"
    if isinstance(cause, ssl.SSLCertVerificationError):
        trouble = Trouble.UNKNOWN_AUTHORITY if cause.verify_code in _UNKNOWN_ISSUER else Trouble.CERTIFICATE
        return trouble, f"its certificate is not valid ({cause.verify_message})"
    if isinstance(cause, TimeoutError):
        return Trouble.TIMEOUT, f"no answer in {timeout:g} s"
    if isinstance(cause, OSError):
        return _of_system(cause)
    if isinstance(error, aiohttp.ClientConnectionError):
        return Trouble.NO_CONNECTION, "the connection was closed with no answer"
    return Trouble.UNREADABLE, "the answer can't be read"


def _of_system(error: OSError) -> tuple[Trouble, str]:
    if isinstance(error, socket.gaierror):
        if error.errno in (socket.EAI_NONAME, getattr(socket, "EAI_NODATA", None)):
            return Trouble.NO_SUCH_HOST, "DNS has no such host"
        return Trouble.NO_DNS, "DNS gave no answer"
    if isinstance(error, ssl.SSLError):
        return Trouble.NO_CONNECTION, "no TLS connection could be made"
    if str(error) == NOT_HTTP_PROXY:
        return Trouble.OUR_NETWORK, NOT_HTTP_PROXY
    if error.errno in (errno.EMFILE, errno.ENFILE):
        return Trouble.OUR_NETWORK, "too many files are open"
    if error.errno in _NO_ROUTE:
        return Trouble.NO_ROUTE, "there is no route to it"
    if isinstance(error, ConnectionRefusedError):
        return Trouble.NO_CONNECTION, "the connection was refused"
    return Trouble.NO_CONNECTION, "the connection failed"

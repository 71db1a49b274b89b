"""A RabbitMQ node on loopback, with its own folder, ports and epmd."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
from contextlib import suppress

from fleetbench.stage import Failed
from rig import free_port, until

# Debian's command on the path is a wrapper that runs the system's own node, as another user.
DEBIAN = "/usr/lib/rabbitmq/bin"
MISSING = (
    "RabbitMQ is not installed. On Debian or Ubuntu, run `sudo apt-get install rabbitmq-server`; its service need "
    "not run. Elsewhere, install it so that rabbitmq-server and epmd are on the path"
)
SETTINGS = """\
listeners.tcp.1 = 127.0.0.1:{port}
default_user = chaos
default_pass = {password}
log.console = true
log.file = false
"""
# Erlang's idle schedulers would spin, and its own port would listen on every address.
ERLANG = (
    "+sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}"
)


class Rabbit:
    def __init__(self, folder):
        self._server = shutil.which("rabbitmq-server", path=DEBIAN) or shutil.which("rabbitmq-server")
        if not (self._server and shutil.which("epmd")):
            raise Failed(MISSING)
        self.port, self.password = free_port(), secrets.token_hex(12)
        self.url = f"amqp://chaos:{self.password}@127.0.0.1:{self.port}/"
        self._folder, self._log = folder, folder / "rabbitmq.log"
        self._node = self._epmd = None
        folder.mkdir()
        (folder / "rabbitmq.conf").write_text(SETTINGS.format(port=self.port, password=self.password))
        (folder / "env.conf").touch()
        self._env = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(folder),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(free_port()),
            "RABBITMQ_NODENAME": f"chaos{self.port}@localhost",
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": ERLANG,
            "RABBITMQ_CONF_ENV_FILE": str(folder / "env.conf"),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(folder / "advanced.config"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"),
            "RABBITMQ_LOG_BASE": str(folder),
        }

    def __enter__(self):
        self._epmd = self._spawn("epmd")
        try:
            self.start()
            until(self.is_up, 120)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in filter(None, (self._node, self._epmd)):
            _kill(process)

    def start(self):
        self._node = self._spawn(self._server)

    def kill(self):
        _kill(self._node)

    def is_up(self):
        if self._node.poll() is not None:
            raise Failed(f"RabbitMQ exited: {self._log.read_text()[-3000:]}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _spawn(self, program):
        with self._log.open("a") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            return subprocess.Popen([program], cwd=self._folder, env=self._env, process_group=0, **streams)


def _kill(process):
    """With its group, since rabbitmq-server is a script and the node is its child."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()

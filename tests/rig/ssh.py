"""A real sshd on loopback, whose one account has a scratch home."""

import os
import socket
import subprocess

import pytest

from tests.rig.programs import need
from tests.rig.stage import Pty
from tests.rig.stand_ins import free_port
from tests.rig.waiting import eventually


class Sshd:
    def __init__(self, home):
        self.home, self.port, self.folder = home, free_port(), home.root / "sshd"
        passwd = home.write(self.folder / "passwd", f"user:x:1000:1000::{home.path}:/bin/sh\n")
        group = home.write(self.folder / "group", "user:x:1000:\n")
        for key in ("host", "user"):
            home.call(need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key)
        # A login over SSH has no desktop.
        env = {name: home.env[name] for name in home.env if not name.startswith(("DBUS", "XDG"))}
        home.write(".profile", f"PATH={home.env['PATH']}\n")  # /etc/profile replaces it.
        options = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": self.folder / "host",
            "AuthorizedKeysFile": self.folder / "user.pub",
            "AcceptEnv": "LC_*",  # As on Debian.
            "PidFile": "none",
            "StrictModes": "no",
            "SetEnv": " ".join(f'"{name}={value}"' for name, value in env.items()),
        }
        text = "".join(f"{name} {value}\n" for name, value in options.items())
        config = home.write(self.folder / "config", text)
        apart = [need("unshare"), "--map-user=1000", "--map-group=1000", "--keep-caps", "--mount"]
        if home.call(*apart, "true").returncode:
            pytest.skip("there are no user namespaces here")
        script = (
            'mount --bind "$1" /etc/passwd && mount --bind "$2" /etc/group && shift 2 && exec "$@"'
        )
        no_caps = [need("setpriv"), "--inh-caps=-all", "--ambient-caps=-all"]
        sshd = [os.path.realpath(need("sshd")), "-D", "-e", "-f", config]
        argv = [*apart, "sh", "-c", script, "sh", passwd, group, *no_caps, *sshd]
        self._process = home.spawn(*argv, stderr=subprocess.DEVNULL)
        eventually(self._is_up)

    def command(self, *more):
        """The ssh command that logs in, with more options."""
        options = ["-F", "/dev/null", "-i", self.folder / "user", "-p", str(self.port)]
        options += ["-oIdentitiesOnly=yes", "-oStrictHostKeyChecking=no"]
        options += ["-oUserKnownHostsFile=/dev/null", "-oHostName=127.0.0.1"]
        # The product groups all ssh clients by host name, those of parallel tests included.
        return [need("ssh"), *options, *more, f"user@sshd-{self.port}"]

    def make_known_to(self, home, name):
        """In that account `ssh NAME` then logs in. ssh finds ~/.ssh by passwd, and not by HOME."""
        options = {
            "HostName": "127.0.0.1",
            "Port": self.port,
            "User": "user",
            "IdentityFile": self.folder / "user",
            "IdentitiesOnly": "yes",
            "UserKnownHostsFile": self.folder / "known_hosts",
        }
        key = (self.folder / "host.pub").read_text()
        home.write(options["UserKnownHostsFile"], f"[127.0.0.1]:{self.port} {key}")
        config = home.path / ".ssh/config"
        earlier = config.read_text() if config.exists() else ""
        lines = "".join(f"  {option} {value}\n" for option, value in options.items())
        home.write(config, f"{earlier}Host {name}\n{lines}")
        home.stand_in("ssh", f'exec {need("ssh")} -F {config} "$@"')

    def stop(self):
        self._process.kill()
        self._process.wait()

    def log_in(self, *options, term="foot", home=None, **env):
        """A terminal with a shell at the far end. `home` is the account that runs ssh."""
        terminal = Pty(home or self.home, *self.command(*options), TERM=term, **env)
        terminal.wait_for(b"$ ")
        return terminal

    def _is_up(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

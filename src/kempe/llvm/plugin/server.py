"""Runs a compiler, and answers each of its processes that loads the plugin.

They inherit one end of a socket, the *door*, and each passes a socket of its own through it. A
question is three numbers (its kind, and how many numbers and bytes of text follow) and then those.
An answer is a count and so many numbers; an empty one tells the compiler to stop. Each header ends
with the complement of its sum, so that neither side waits for a length that is only noise.
"""

import _socket as socket  # the public module takes ten times as long to load
import os
import select
import signal
from array import array
from collections.abc import Callable

from kempe.model.errors import KempeError

LEAVE_TO_LLVM, ALLOCATE, ALLOCATE_WITH_TEXT = range(3)

_WORD = 8
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

# From the question's kind, numbers and text.
Answer = Callable[[int, bytes, bytes], list[int]]


class Signalled(KeyboardInterrupt):
    """This process was told to end."""

    def __init__(self, number: int) -> None:
        self.number = number


class _Closed(Exception):
    """The compiler has ended, and its status will say why."""


class Server:
    """`greet` says what to do with a process, given how many came before it."""

    def __init__(self, greet: Callable[[int], int], answer: Answer) -> None:
        self._greet = greet
        self._answer = answer
        self._clients: dict[int, tuple[socket.socket, int]] = {}  # by descriptor
        self._poll = select.poll()
        self.connected = 0
        self.failure: Exception | None = None  # the first; the compiler is then told to stop
        self.failed_process = 0

    def run(self, command: list[str], environment: dict[str, str]) -> int:
        """Returns the compiler's exit status, or minus the signal that ended it."""
        door, inherited = socket.socketpair()
        os.set_inheritable(inherited.fileno(), True)
        variables = {**os.environ, **environment, "KEMPE_CHANNEL": str(inherited.fileno())}
        usual = {
            number: signal.signal(number, _interrupt)
            for number in _ENDING_SIGNALS
            if signal.getsignal(number) != signal.SIG_IGN
        }
        child = 0
        try:
            restored = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these
            child = os.posix_spawn(command[0], command, variables, setsigdef=restored)
            inherited.close()
            self._serve(door)
            status, child = os.waitpid(child, 0)[1], 0
            return os.waitstatus_to_exitcode(status)
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
            if child:
                os.kill(child, signal.SIGTERM)
            inherited.close()
            door.close()
            for descriptor in list(self._clients):
                self._stop(descriptor)
            if child:
                os.waitpid(child, 0)

    def _serve(self, door: socket.socket) -> None:
        self._poll.register(door, select.POLLIN)
        is_open = True
        while is_open or self._clients:
            for descriptor, _ in self._poll.poll():
                if descriptor in self._clients:
                    self._hear(descriptor)
                    continue
                knock, passed = door.recvmsg(1, socket.CMSG_SPACE(_WORD))[:2]
                if passed:
                    self._admit(socket.socket(fileno=array("i", passed[0][2])[0]))
                elif not knock:  # any process may write to a descriptor that it inherits
                    self._poll.unregister(door)
                    is_open = False

    def _admit(self, client: socket.socket) -> None:
        self._clients[client.fileno()] = client, self.connected
        self._poll.register(client, select.POLLIN)
        _send(client, [] if self.failure else [self._greet(self.connected)])
        self.connected += 1

    def _hear(self, descriptor: int) -> None:
        client, process = self._clients[descriptor]
        try:
            kind, count, length, complement = memoryview(_receive(client, 4 * _WORD)).cast("q")
            if complement != ~(kind + count + length):
                raise KempeError("what came from the compiler's process is no question")
            numbers, text = _receive(client, count * _WORD), _receive(client, length)
            answer = [] if self.failure else self._answer(kind, numbers, text)
        except _Closed:
            self._stop(descriptor)
            return
        except Exception as error:
            self.failure, self.failed_process = error, process
            answer = []
        if answer or self.failure:
            _send(client, answer)

    def _stop(self, descriptor: int) -> None:
        self._poll.unregister(descriptor)
        client = self._clients.pop(descriptor)[0]
        client.setblocking(False)
        _send(client, [])
        client.close()


def _interrupt(number: int, _: object) -> None:
    raise Signalled(number)


def _receive(client: socket.socket, size: int) -> bytes:
    received = b""
    while len(received) < size:
        try:
            more = client.recv(size - len(received), socket.MSG_WAITALL)
        except ConnectionError:
            raise _Closed from None
        if not more:
            raise _Closed
        received += more
    return received


def _send(client: socket.socket, numbers: list[int]) -> None:
    try:  # noqa: SIM105
        client.sendall(array("q", [len(numbers), ~len(numbers), *numbers]))
    except OSError:  # the compiler has ended, and its status will say so
        pass

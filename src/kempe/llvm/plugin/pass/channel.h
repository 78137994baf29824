// The socket to the `kempe` command that started this process. `server.py` is its other end.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <string>
#include <sys/socket.h>
#include <unistd.h>
#include <vector>

namespace kempe {
using namespace llvm;

using Words = std::vector<int64_t>;

enum MessageKind : uint8_t { RegistersMessage, FunctionMessage, FaultMessage, FramesMessage };
enum Greeting : uint8_t { LeaveToLlvm, Allocate, AllocateWithText };

// Numbers, and strings that each end in a zero byte. Both are read in the order of writing.
struct Message {
  Words Numbers;
  std::string Strings;

  template <typename... Number> void add(Number... Each) {
    (Numbers.push_back(static_cast<int64_t>(Each)), ...);
  }
  void addAll(const Message &Other) {
    Numbers.insert(Numbers.end(), Other.Numbers.begin(), Other.Numbers.end());
    Strings += Other.Strings;
  }
  void addString(StringRef Text) {
    const size_t Start = Strings.size();
    Strings += Text;
    std::replace(Strings.begin() + static_cast<ptrdiff_t>(Start), Strings.end(), '\0', '?');
    Strings += '\0';
  }
  // Makes room for a number that is known only later.
  size_t reserve() {
    Numbers.push_back(0);
    return Numbers.size() - 1;
  }
  void fill(size_t Reserved, size_t Number) { Numbers[Reserved] = static_cast<int64_t>(Number); }
};

// Ends the compiler, which first removes the outputs that it has begun. clang would take LLVM's own
// `Process::Exit` for a crash, and ask for a bug report.
[[noreturn]] inline void quit() {
  sys::RunInterruptHandlers();
  std::_Exit(1);
}

class Channel {
public:
  // Each process makes a socket of its own, and passes one end through the inherited socket.
  Greeting connect() {
    const char *Inherited = std::getenv("KEMPE_CHANNEL");
    int Door = -1;
    std::array<int, 2> Ends{};
    if (!Inherited || StringRef(Inherited).getAsInteger(10, Door) ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, Ends.data()) != 0 || !passSocket(Door, Ends[1])) {
      errs() << "kempe: this library works only under `kempe cc`, `c++`, `llc` or `rustc`\n";
      quit();
    }
    close(Ends[1]);
    Socket = Ends[0];
    fcntl(Socket, F_SETFD, FD_CLOEXEC);
    const Words Said = receive();
    if (Said.size() != 1 || Said.front() < LeaveToLlvm || Said.front() > AllocateWithText)
      quitOnNoise();
    return static_cast<Greeting>(Said.front());
  }

  void send(MessageKind Kind, const Message &Sent) const {
    const uint64_t Count = Sent.Numbers.size();
    const uint64_t Length = Sent.Strings.size();
    const std::array<uint64_t, 4> Header{Kind, Count, Length, ~(Kind + Count + Length)};
    std::string Bytes(reinterpret_cast<const char *>(Header.data()), sizeof Header);
    Bytes.append(reinterpret_cast<const char *>(Sent.Numbers.data()),
                 Sent.Numbers.size() * sizeof(int64_t));
    Bytes += Sent.Strings;
    for (size_t Done = 0; Done < Bytes.size();)
      Done += counted(sys::RetryAfterSignal(-1, ::send, Socket, &Bytes[Done], Bytes.size() - Done,
                                            MSG_NOSIGNAL));
  }

  // An empty answer says that the command has failed, and will itself say why.
  [[nodiscard]] Words receive() const {
    std::array<uint64_t, 2> Header{};
    read(Header.data(), sizeof Header);
    const auto [Count, Complement] = Header;
    if (Count != ~Complement)
      quitOnNoise();
    if (Count == 0)
      quit();
    Words Answer(Count);
    read(Answer.data(), Count * sizeof(int64_t));
    return Answer;
  }

private:
  int Socket = -1;

  static bool passSocket(int Door, int Passed) {
    char Byte = 0;
    iovec Data{&Byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof Passed)> Control{};
    msghdr Letter{};
    Letter.msg_iov = &Data;
    Letter.msg_iovlen = 1;
    Letter.msg_control = Control.data();
    Letter.msg_controllen = Control.size();
    cmsghdr *Rights = CMSG_FIRSTHDR(&Letter);
    Rights->cmsg_level = SOL_SOCKET;
    Rights->cmsg_type = SCM_RIGHTS;
    Rights->cmsg_len = CMSG_LEN(sizeof Passed);
    std::memcpy(CMSG_DATA(Rights), &Passed, sizeof Passed);
    return sys::RetryAfterSignal(-1, ::sendmsg, Door, &Letter, MSG_NOSIGNAL) == 1;
  }

  [[noreturn]] static void quitOnNoise() {
    errs() << "kempe: what came from the allocator's process is no answer, so the compiler stops\n";
    quit();
  }

  static size_t counted(ssize_t Bytes) {
    if (Bytes <= 0) {
      errs() << "kempe: the allocator's process has ended, so the compiler stops too\n";
      quit();
    }
    return static_cast<size_t>(Bytes);
  }

  void read(void *Into, size_t Size) const {
    for (size_t Done = 0; Done < Size;)
      Done += counted(
          sys::RetryAfterSignal(-1, ::read, Socket, static_cast<char *>(Into) + Done, Size - Done));
  }
};

} // namespace kempe

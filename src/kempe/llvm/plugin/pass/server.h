// The `kempe` command, as this process's threads share it.
#pragma once

#include "channel.h"
#include "registers.h"

#include "llvm/ADT/StringSet.h"

#include <mutex>

namespace kempe {

// Thin LTO and rustc compile on several threads, which take turns.
class Server {
public:
  const Greeting Wish = Socket.connect();

  Words ask(const MachineFunction &MF, MessageKind Kind, const Message &Question) {
    const std::lock_guard<std::mutex> Turn(Mutex);
    if (Described.insert(targetName(MF)).second)
      Socket.send(RegistersMessage, describeRegisters(MF));
    Socket.send(Kind, Question);
    return Socket.receive();
  }

private:
  static inline Channel Socket;
  std::mutex Mutex;
  StringSet<> Described;
};

inline Server &server() {
  static auto *const Only = new Server; // never destroyed, since threads may outlive `exit`
  return *Only;
}

// Ends the compiler. The command gives the cause.
[[noreturn]] inline void fail(const MachineFunction &MF, const Twine &Cause) {
  Message Complaint;
  Complaint.addString(("in " + MF.getName() + ": " + Cause).str());
  server().ask(MF, FaultMessage, Complaint);
  quit();
}

} // namespace kempe

// Reads an answer's numbers as the parts of a function that they name.
//
// LLVM is built without assertions, so a wrong number would corrupt it silently. Each is checked.
#pragma once

#include "edges.h"
#include "numbering.h"
#include "server.h"

namespace kempe {

class Script {
public:
  Script(const MachineFunction &MF, Numbering &Numbers, Words Answer)
      : MF(MF), Numbers(Numbers), Answer(std::move(Answer)) {}

  void require(bool Holds, const char *Otherwise) const {
    if (!Holds)
      fail(MF, Twine("the allocator's answer is malformed: it ") + Otherwise);
  }

  [[nodiscard]] bool isOver() const { return Read == Answer.size(); }

  // Skips the next number if it is this one.
  bool skips(int64_t Number) {
    if (isOver() || Answer[Read] != Number)
      return false;
    ++Read;
    return true;
  }

  int between(int64_t Least, size_t End, const char *Otherwise) {
    require(!isOver(), "ends early");
    const int64_t Number = Answer[Read++];
    require(Number >= Least && Number < static_cast<int64_t>(End), Otherwise);
    return static_cast<int>(Number);
  }

  template <typename Command> Command command(Command Last) {
    return static_cast<Command>(between(0, Last + 1, "has an unknown command"));
  }

  template <typename Item> Item &oneOf(std::vector<Item> &Items) {
    return Items[between(0, Items.size(), "names what the function does not have")];
  }

  // Whoever erases or replaces the instruction must say so through the reference.
  MachineInstr *&instruction() {
    MachineInstr *&MI = oneOf(Numbers.Instructions).second;
    require(MI && !Forgotten.contains(MI), "names an instruction that is not there");
    return MI;
  }

  void goBefore() {
    const auto [Block, MI] = oneOf(Numbers.Instructions);
    require(!MI || !(Forgotten.contains(MI) || MI->isBundledWithPred()),
            "puts code where none fits");
    At = {Block, MI ? MachineBasicBlock::iterator(MI) : Block->end()};
    require(At.Before == Block->begin() || !std::prev(At.Before)->isTerminator(),
            "puts code after a terminator");
  }

  void goOnEdge() {
    MachineBasicBlock *From = oneOf(Numbers.Blocks);
    MachineBasicBlock *To = oneOf(Numbers.Blocks);
    require(From->isSuccessor(To) && !To->isEHPad(), "splits an edge that cannot be split");
    At = splitEdge(*From, To);
  }

  // Where new code goes. That is lost when any instruction may have been erased.
  [[nodiscard]] Place place() const {
    require(At.Block != nullptr, "adds code without saying where");
    return At;
  }
  void forgetPlace() { At = {}; }

  // For one that is erased though the script has not named it.
  void forget(const MachineInstr &MI) { Forgotten.insert(&MI); }

  void erase(MachineInstr *&MI) {
    require(!MI->isTerminator() && !MI->isCall() && !MI->isBundled() && !MI->mayStore(),
            "erases an instruction that has effects");
    std::exchange(MI, nullptr)->eraseFromParent();
    forgetPlace();
  }

private:
  const MachineFunction &MF;
  Numbering &Numbers;
  Words Answer;
  size_t Read = 0;
  Place At;
  SmallPtrSet<const MachineInstr *, 4> Forgotten;
};

} // namespace kempe

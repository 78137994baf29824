// Unwinding information for a function with several prologues.
//
// It describes code in the order of its addresses, so a block must first undo what the block before
// it said, unless both have the frame or neither has. LLVM's CFIFixup knows only one prologue.
#pragma once

#include "versions.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/Target/TargetMachine.h"

#include <map>
#include <optional>

namespace kempe {

inline void addRule(Place At, const MCCFIInstruction &Rule) {
  BuildMI(*At.Block, At.Before, DebugLoc(),
          At.target().getInstrInfo()->get(TargetOpcode::CFI_INSTRUCTION))
      .addCFIIndex(At.Block->getParent()->addFrameInst(Rule));
}

// How the caller's frame is found from some point. Registers have DWARF's numbers.
class Unwinding {
public:
  // As the function is entered.
  explicit Unwinding(const MachineFunction &MF) {
    for (const MCCFIInstruction &Rule : MF.getTarget().getMCAsmInfo()->getInitialFrameState())
      obey(Rule);
  }

  void pass(const MachineBasicBlock &Block) {
    for (const MachineInstr &MI : Block.instrs())
      if (MI.isCFIInstruction())
        obey(Block.getParent()->getFrameInstructions()[MI.getOperand(0).getCFIIndex()]);
  }

  void changeTo(const Unwinding &Wanted, Place At) const {
    if (Base != Wanted.Base || Offset != Wanted.Offset)
      addRule(At, MCCFIInstruction::cfiDefCfa(nullptr, Wanted.Base, Wanted.Offset));
    for (const auto &[Reg, Where] : Saved)
      if (!Wanted.Saved.count(Reg))
        addRule(At, MCCFIInstruction::createRestore(nullptr, Reg));
    for (const auto &[Reg, Where] : Wanted.Saved)
      if (const auto Known = Saved.find(Reg); Known == Saved.end() || Known->second != Where)
        addRule(At, MCCFIInstruction::createOffset(nullptr, Reg, Where));
  }

private:
  unsigned Base = 0;
  int64_t Offset = 0;
  std::map<unsigned, int64_t> Saved;

  void obey(const MCCFIInstruction &Rule) {
    switch (Rule.getOperation()) {
    case MCCFIInstruction::OpDefCfa:
      Offset = Rule.getOffset();
      [[fallthrough]];
    case MCCFIInstruction::OpDefCfaRegister:
      Base = Rule.getRegister();
      break;
    case MCCFIInstruction::OpDefCfaOffset:
      Offset = Rule.getOffset();
      break;
    case MCCFIInstruction::OpAdjustCfaOffset:
      Offset += Rule.getOffset();
      break;
    case MCCFIInstruction::OpOffset:
      Saved[Rule.getRegister()] = Rule.getOffset();
      break;
    case MCCFIInstruction::OpRestore:
    case MCCFIInstruction::OpSameValue:
      Saved.erase(Rule.getRegister());
      break;
    default: // the frames that `mayHaveRegions` admits have no other rule that says anything
      break;
    }
  }
};

// LLVM 19 gives RISC-V's epilogues no rules. This adds them, and says so, if one step of the stack
// pointer makes the frame and each other step removes it.
inline bool addEpilogueRules(MachineFunction &MF) {
  const TargetSubtargetInfo &Target = MF.getSubtarget();
  const Register Stack = Target.getTargetLowering()->getStackPointerRegisterToSaveRestore();
  SmallVector<MachineInstr *> Steps;
  for (MachineBasicBlock &Block : MF)
    for (MachineInstr &MI : Block)
      if (!MI.isCall() && MI.definesRegister(Stack, nullptr))
        Steps.push_back(&MI);
  const auto Bytes = [&](const MachineInstr *MI) {
    const auto Sum = Target.getInstrInfo()->isAddImmediate(*MI, Stack);
    return Sum && Sum->Reg == Stack ? Sum->Imm : 0;
  };
  const auto *Down = find_if(Steps, [&](const MachineInstr *MI) { return Bytes(MI) < 0; });
  if (Down == Steps.end())
    return false;
  const MachineInstr *Making = *Down;
  Steps.erase(Down);
  const auto Removes = [&](const MachineInstr *MI) {
    return Bytes(MI) == -Bytes(Making) && MI->getFlag(MachineInstr::FrameDestroy);
  };
  if (!all_of(Steps, Removes))
    return false;
  Unwinding Inside(MF);
  Inside.pass(*Making->getParent());
  for (MachineInstr *MI : Steps)
    Inside.changeTo(Unwinding(MF), {MI->getParent(), std::next(MI->getIterator())});
  return true;
}

// For blocks in their final order.
inline void mendUnwinding(MachineFunction &MF) {
  std::vector<std::optional<Unwinding>> Entering(MF.getNumBlockIDs());
  Entering[MF.front().getNumber()] = Unwinding(MF);
  for (const MachineBasicBlock *Block : depth_first(&MF)) {
    Unwinding State = Entering[Block->getNumber()].value_or(Unwinding(MF));
    State.pass(*Block);
    for (const MachineBasicBlock *Successor : Block->successors())
      Entering[Successor->getNumber()] = State;
  }
  Unwinding Said(MF);
  for (MachineBasicBlock &Block : MF) {
    if (const auto &Wanted = Entering[Block.getNumber()])
      Said.changeTo(*Wanted, {&Block, Block.begin()});
    Said.pass(Block);
  }
}

} // namespace kempe

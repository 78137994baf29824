// Changes to a function before it is allocated. `rewrites.py` lists the commands.
#pragma once

#include "script.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"

namespace kempe {

// Whether it does no more than compute one virtual register from others. It may also spoil the
// condition codes.
inline bool isPure(const MachineInstr &MI) {
  if (MI.mayLoadOrStore() || MI.isCall() || MI.hasUnmodeledSideEffects() || MI.isTerminator() ||
      MI.isInlineAsm() || MI.isBundled() || MI.isConvergent() || MI.isNotDuplicable() ||
      MI.mayRaiseFPException() || MI.isMetaInstruction() || MI.getPreInstrSymbol() ||
      MI.getPostInstrSymbol() || MI.getNumExplicitDefs() != 1 ||
      !MI.getOperand(0).getReg().isVirtual())
    return false;
  const MachineRegisterInfo &MRI = MI.getMF()->getRegInfo();
  return all_of(drop_begin(MI.operands()), [&](const MachineOperand &Operand) {
    if (!Operand.isReg() || !Operand.getReg())
      return !Operand.isRegMask();
    const Register Reg = Operand.getReg();
    if (Operand.isUse())
      return Reg.isVirtual() || MRI.isConstantPhysReg(Reg);
    return Reg.isPhysical() && Operand.isDead() && !MRI.isAllocatable(Reg) && !MRI.isReserved(Reg);
  });
}

class Rewriter {
public:
  Rewriter(MachineFunction &MF, Script &Next)
      : MF(MF), MRI(MF.getRegInfo()), TRI(*MRI.getTargetRegisterInfo()), Next(Next) {}

  // An early round does not see all the operands.
  static bool suits(const MachineFunction &MF, const Numbering &Numbers) {
    return Numbers.IsLastRound && !MF.getFunction().hasOptNone() &&
           MF.getTarget().getOptLevel() != CodeGenOptLevel::None;
  }

  // False, if the script is an allocation.
  bool run() {
    if (!Next.skips(Rewrite))
      return false;
    while (!Next.isOver())
      obey(Next.command(DropExtension));
    return true;
  }

private:
  static constexpr int Rewrite = -1;
  enum Command : uint8_t { GoBefore, GoOnEdge, Clone, Erase, DropExtension };

  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  const TargetRegisterInfo &TRI;
  Script &Next;

  MachineInstr *&nextPure() {
    MachineInstr *&MI = Next.instruction();
    Next.require(MI->isDebugValue() || isPure(*MI), "moves an instruction that has effects");
    return MI;
  }

  void obey(Command Each) {
    switch (Each) {
    case GoBefore:
      Next.goBefore();
      break;
    case GoOnEdge:
      Next.goOnEdge();
      break;
    case Clone: {
      const MachineInstr &Original = *nextPure();
      const Place At = Next.place();
      At.Block->insert(At.Before, MF.CloneMachineInstr(&Original))
          ->setDebugInstrNum(Original.peekDebugInstrNum());
      break;
    }
    case Erase:
      Next.erase(nextPure());
      break;
    case DropExtension: {
      MachineInstr &Move = *std::exchange(nextPure(), nullptr);
      dropExtension(Move, Next.between(0, 2, "has an unknown command") != 0);
      Next.forgetPlace();
      break;
    }
    }
  }

  // Its source becomes as wide as its result, and then replaces the result or is copied to it.
  void dropExtension(MachineInstr &Move, bool Merges) {
    const auto *Found = find_if(Move.uses(), [](const MachineOperand &Operand) {
      return Operand.isReg() && Operand.getReg().isVirtual();
    });
    Next.require(!Move.isDebugValue() && Move.getOperand(0).getSubReg() &&
                     Found != Move.operands_end(),
                 "drops what is no extension");
    const Register Result = Move.getOperand(0).getReg();
    const MachineOperand &Source = *Found;
    const Register Value = Source.getReg();
    const auto Shifts = [](const MachineOperand &Each) { return Each.isImm() && Each.getImm(); };
    if (any_of(Move.operands(), Shifts) || !widen(Move, Source))
      return;
    if (Merges)
      merge(Move, Value);
    else
      BuildMI(*Move.getParent(), Move, Move.getDebugLoc(),
              MF.getSubtarget().getInstrInfo()->get(TargetOpcode::COPY), Result)
          .addReg(Value);
    Move.eraseFromParent();
  }

  bool widen(const MachineInstr &Move, const MachineOperand &Source) {
    const Register Value = Source.getReg();
    const unsigned Half = Move.getOperand(0).getSubReg();
    const TargetRegisterClass *Wide = MRI.getRegClass(Move.getOperand(0).getReg());
    const TargetRegisterClass *Class =
        Source.getSubReg() ? TRI.getCommonSubClass(Wide, MRI.getRegClass(Value))
                           : TRI.getMatchingSuperRegClass(Wide, MRI.getRegClass(Value), Half);
    if (!Class)
      return false;
    if (!Source.getSubReg())
      makeLowHalf(Value, Half);
    MRI.setRegClass(Value, Class);
    for (MachineInstr *Writer : to_vector(make_pointer_range(MRI.def_instructions(Value)))) {
      Writer->getOperand(0).setIsUndef();
      if (!Writer->isCopy())
        continue;
      const MachineInstrBuilder New =
          BuildMI(*Writer->getParent(), Writer, Writer->getDebugLoc(), Move.getDesc());
      New.add(Writer->getOperand(0));
      for (const MachineOperand &Operand : Move.explicit_uses())
        New.add(&Operand == &Source ? Writer->getOperand(1) : Operand);
      Next.forget(*Writer);
      Writer->eraseFromParent();
    }
    return true;
  }

  // Later on, the source may have another value while a variable still names the result.
  void merge(MachineInstr &Move, Register Value) {
    const Register Result = Move.getOperand(0).getReg();
    SmallPtrSet<MachineInstr *, 8> Unsure;
    for (MachineInstr &Reader : MRI.use_instructions(Result))
      if (Reader.isDebugValue())
        Unsure.insert(&Reader);
    for (MachineInstr *MI = &Move; MI && !Unsure.empty() && !MI->modifiesRegister(Value, &TRI);
         MI = MI->getNextNode())
      Unsure.erase(MI);
    for (MachineInstr *Reader : Unsure)
      Reader->setDebugValueUndef();
    MRI.replaceRegWith(Result, Value);
  }

  void makeLowHalf(Register Value, unsigned Half) {
    for (MachineOperand &Operand : MRI.reg_operands(Value))
      Operand.setSubReg(TRI.composeSubRegIndices(Half, Operand.getSubReg()));
    for (auto &[Number, Phi] : MF.DebugPHIPositions)
      if (Phi.Reg == Value)
        Phi.SubReg = TRI.composeSubRegIndices(Half, Phi.SubReg);
  }
};

} // namespace kempe

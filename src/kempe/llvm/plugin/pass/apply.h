// Runs the script that turns a function into its allocation. `script.py` lists the commands.
#pragma once

#include "folding.h"
#include "liveness.h"
#include "script.h"

namespace kempe {

enum Command : uint8_t {
  NewSlot,
  GoBefore,
  GoOnEdge,
  Move,
  Spill,
  Reload,
  Recompute,
  RepeatDebugValue,
  PlacePhi,
  FoldLoad,
  Assign,
  AssignCheap,
  Erase,
  NoteSideExit,
  Finish,
};

class Applier {
public:
  Applier(MachineFunction &MF, Numbering &Numbers, Script &Next)
      : MF(MF), MRI(MF.getRegInfo()), TII(*MF.getSubtarget().getInstrInfo()),
        TRI(*MF.getSubtarget().getRegisterInfo()), Numbers(Numbers), Next(Next) {
    for (const Register Value : Numbers.Values)
      Classes.push_back(MRI.getRegClass(Value));
  }

  void run() {
    for (Command Each = Next.command(Finish); Each != Finish; Each = Next.command(Finish))
      obey(Each);
    Next.require(Next.isOver(), "goes on after its end");
    for (const Register Value : Numbers.Values)
      Next.require(MRI.reg_nodbg_empty(Value), "leaves a value with no register");
    PhysicalLiveness(MF, Exits).update(Cheap);
  }

private:
  // A location is a physical register, a slot counted down from -1, or 0 for nowhere.
  static constexpr int Nowhere = 0;
  struct Located {
    Register Value;
    bool IsWritten;
    int Location;
  };
  using Locations = SmallVector<Located, 8>;

  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  Numbering &Numbers;
  Script &Next;
  std::vector<const TargetRegisterClass *> Classes; // by value, before any fold narrows one
  std::vector<int> Slots;
  SideExits Exits;
  SmallPtrSet<MachineInstr *, 16> Cheap;

  [[nodiscard]] int frameIndex(int Location) const { return Slots[-1 - Location]; }

  int nextLocation() {
    return Next.between(-static_cast<int64_t>(Slots.size()), TRI.getNumRegs(),
                        "names an unknown location");
  }

  int nextRegister() {
    const int Reg = nextLocation();
    Next.require(Reg > 0 && MRI.isAllocatable(Reg), "names a register that is not free");
    return Reg;
  }

  const TargetRegisterClass *nextClass() {
    const TargetRegisterClass *Class =
        TRI.getRegClass(Next.between(0, TRI.getNumRegClasses(), "names an unknown class"));
    Next.require(Class->isAllocatable(), "names a class that holds no values");
    return Class;
  }

  MachineInstr &nextCheap() {
    MachineInstr &MI = *Next.instruction();
    Next.require(!MI.isDebugValue() && MI.getNumOperands() > 0 &&
                     Numbers.value(MI.getOperand(0)) != Numbering::None &&
                     TII.isTriviallyReMaterializable(MI),
                 "repeats an instruction that is not cheap");
    return MI;
  }

  Locations nextLocations(const MachineInstr &MI) {
    Locations Found;
    for (const MachineOperand &Operand : MI.operands())
      if (Numbers.value(Operand) != Numbering::None) {
        const int Location = nextLocation();
        Next.require(Location < 0 || (MI.isDebugValue() && Location == Nowhere) ||
                         suits(Location, Operand),
                     "gives a value a register of another class");
        Found.push_back({Operand.getReg(), Operand.isDef(), Location});
      }
    return Found;
  }

  // Between its uses, a value may wait in another class's register.
  [[nodiscard]] bool suits(MCRegister Reg, const MachineOperand &Operand) const {
    const TargetRegisterClass &Own = *Classes[Numbers.value(Operand)];
    if (Own.contains(Reg))
      return true;
    const MachineInstr &MI = *Operand.getParent();
    return (MI.isCopyLike() || MI.isDebugValue() || TII.isTriviallyReMaterializable(MI)) &&
           any_of(TRI.regclasses(), [&](const TargetRegisterClass *Each) {
             return Each->contains(Reg) && TRI.getSpillSize(*Each) == TRI.getSpillSize(Own);
           });
  }

  void obey(Command Each) {
    switch (Each) {
    case NewSlot: {
      const TargetRegisterClass &Class = *nextClass();
      Slots.push_back(MF.getFrameInfo().CreateSpillStackObject(TRI.getSpillSize(Class),
                                                               slotAlignment(MF, Class)));
      break;
    }
    case GoBefore:
      Next.goBefore();
      break;
    case GoOnEdge:
      Next.goOnEdge();
      break;
    case Move:
      addMove();
      break;
    case Spill:
    case Reload:
      addTransfer(Each);
      break;
    case Recompute: {
      const int To = nextRegister();
      recompute(Next.place(), To, nextCheap());
      break;
    }
    case RepeatDebugValue: {
      const MachineInstr &Original = *Next.instruction();
      Next.require(Original.isDebugValue(), "repeats an instruction that is not cheap");
      const Place At = Next.place();
      locateVariable(*At.Block->insert(At.Before, MF.CloneMachineInstr(&Original)));
      break;
    }
    case PlacePhi:
      placePhi();
      break;
    case FoldLoad:
      foldLoad();
      break;
    case Assign:
    case AssignCheap:
      assign(Next.instruction(), Each == AssignCheap);
      break;
    case Erase:
      Next.erase(Next.instruction());
      break;
    case NoteSideExit: {
      MachineInstr *MI = Next.instruction();
      Exits[MI].push_back(Next.oneOf(Numbers.Blocks));
      break;
    }
    case Finish:
      break;
    }
  }

  void addMove() {
    const int To = nextRegister();
    const int From = nextRegister();
    const Place At = Next.place();
    BuildMI(*At.Block, At.Before, DebugLoc(), TII.get(TargetOpcode::COPY))
        .addReg(To, RegState::Define | RegState::Renamable)
        .addReg(From, RegState::Renamable);
  }

  void addTransfer(Command Kind) {
    const int Reg = nextRegister();
    const int Slot = nextLocation();
    const TargetRegisterClass *Class = nextClass();
    Next.require(Slot < 0 && Class->contains(Reg), "spills a register wrongly");
    const Place At = Next.place();
    MachineInstrSpan Made(At.Before, At.Block);
    (Kind == Spill ? spill : reload)(At, Reg, frameIndex(Slot), Class);
    if (Made.begin() == At.Before)
      fail(MF, Twine("LLVM has no spill code for ") + TRI.getName(Reg));
    for (MachineInstr &MI : make_range(Made.begin(), At.Before))
      for (MachineOperand &Operand : MI.explicit_operands())
        if (Operand.isReg() && Operand.getReg() == Register(Reg))
          Operand.setIsRenamable();
  }

  void recompute(Place At, int To, const MachineInstr &Original) {
    Next.require(suits(To, Original.getOperand(0)), "gives a value a register of another class");
    MachineInstrSpan Made(At.Before, At.Block);
    rematerialize(At, Original);
    for (MachineInstr &MI : make_range(Made.begin(), At.Before)) {
      MI.setDebugLoc(DebugLoc());
      rewrite(MI, {{Original.getOperand(0).getReg(), true, To}});
    }
  }

  // The load is recomputed after all, if LLVM will not fold it.
  void foldLoad() {
    MachineInstr *&MI = Next.instruction();
    MachineInstr &Load = nextCheap();
    const Register Value = Next.oneOf(Numbers.Values);
    const int To = nextRegister();
    const Locations Where = nextLocations(*MI);
    const auto Operands = operandsToFold(*MI, Value);
    Next.require(Load.canFoldAsLoad() && !Operands.empty() && none_of(Where, isInSlot),
                 "folds what cannot be folded");
    Next.forgetPlace();
    if (MachineInstr *Folded = TII.foldMemoryOperand(*MI, Operands, Load))
      replace(MI, Folded, Operands.front());
    else
      recompute({MI->getParent(), MI}, To, Load);
    rewrite(*MI, Where);
  }

  static bool isInSlot(const Located &Each) { return Each.Location < 0; }

  void assign(MachineInstr *&MI, bool IsCheap) {
    if (MI->isDebugValue()) {
      locateVariable(*MI);
      return;
    }
    const Locations Where = nextLocations(*MI);
    Next.forgetPlace();
    if (none_of(Where, isInSlot)) {
      rewrite(*MI, Where);
      if (IsCheap)
        Cheap.insert(MI);
      if (MI->isIdentityCopy())
        dropCopy(*std::exchange(MI, nullptr));
      return;
    }
    MachineInstrSpan Made(MI, MI->getParent());
    for (const Located &Each : Where)
      if (isInSlot(Each))
        fold(MI, Each.Value, frameIndex(Each.Location));
    for (MachineInstr &New : Made)
      rewrite(New, Where);
  }

  void fold(MachineInstr *&MI, Register Value, int Slot) {
    const auto Operands = operandsToFold(*MI, Value);
    if (Operands.empty()) // it has several operands, and the first one folded them all
      return;
    if (MachineInstr *Folded = TII.foldMemoryOperand(*MI, Operands, Slot))
      replace(MI, Folded, Operands.front());
    else
      fail(MF, "LLVM will not fold a slot into " + TII.getName(MI->getOpcode()));
  }

  void replace(MachineInstr *&Old, MachineInstr *New, unsigned FoldedOperand) {
    moveCallFacts(*Old, *New);
    if (Old->peekDebugInstrNum() && FoldedOperand > 0)
      MF.substituteDebugValuesForInst(*Old, *New, FoldedOperand);
    else if (Old->peekDebugInstrNum() && Old->getOperand(0).isDef())
      MF.makeDebugValueSubstitution(
          {Old->getDebugInstrNum(), 0},
          {New->getDebugInstrNum(), MachineFunction::DebugOperandMemNumber});
    Old->eraseFromParent();
    Old = New;
  }

  // A copy that says more than its two ends still tells which registers are live.
  void dropCopy(MachineInstr &MI) {
    if (MI.getNumOperands() > 2 || MI.getOperand(1).isUndef() || MI.isBundled())
      MI.setDesc(TII.get(TargetOpcode::KILL));
    else
      MI.eraseFromParent();
  }

  static int locationOf(const MachineOperand &Operand, const Locations &Where) {
    int Found = Nowhere;
    for (const Located &Each : Where)
      if (Each.Value == Operand.getReg() && (Found == Nowhere || Each.IsWritten == Operand.isDef()))
        Found = Each.Location;
    return Found;
  }

  // Kempe allocates whole registers, so the write of a part writes, and may keep, the whole.
  void rewrite(MachineInstr &MI, const Locations &Where) {
    SmallVector<std::pair<Register, bool>, 2> Wholes;
    for (MachineOperand &Operand : MI.operands()) {
      if (Numbers.value(Operand) == Numbering::None)
        continue;
      const int Location = locationOf(Operand, Where);
      Next.require(Location > 0, "folds what cannot be folded");
      const Register Whole = Location;
      // LLVM's live intervals cannot have the whole read while a part is written early.
      if (Operand.isDef() && Operand.getSubReg() &&
          !(Operand.isEarlyClobber() && Operand.readsReg()))
        Wholes.emplace_back(Whole, Operand.readsReg());
      Operand.substPhysReg(Whole, TRI);
      Operand.setIsRenamable();
    }
    for (const auto &[Whole, IsKept] : Wholes) {
      if (IsKept && !MI.hasRegisterImplicitUseOperand(Whole))
        MachineInstrBuilder(MF, MI).addReg(Whole, RegState::Implicit);
      MI.addRegisterDefined(Whole, &TRI);
    }
  }

  [[nodiscard]] bool startsItsSlot(Register Value, unsigned Part) const {
    unsigned Size = 0;
    unsigned Offset = 0;
    return TII.getStackSlotRange(MRI.getRegClass(Value), Part, Size, Offset, MF) && Offset == 0;
  }

  void locateVariable(MachineInstr &MI) {
    for (const Located &Each : nextLocations(MI)) {
      const auto IsIt = [&](const MachineOperand &Operand) {
        return Operand.isReg() && Operand.getReg() == Each.Value;
      };
      const auto IsInside = [&](const MachineOperand &Operand) {
        return IsIt(Operand) && !startsItsSlot(Each.Value, Operand.getSubReg());
      };
      if (none_of(MI.debug_operands(), IsIt))
        continue;
      if (Each.Location > 0) {
        for (MachineOperand &Operand : MI.debug_operands())
          if (IsIt(Operand))
            Operand.substPhysReg(Each.Location, TRI);
      } else if (Each.Location == Nowhere || any_of(MI.debug_operands(), IsInside)) {
        MI.setDebugValueUndef();
      } else {
        updateDbgValueForSpill(MI, frameIndex(Each.Location), Each.Value);
      }
    }
  }

  void placePhi() {
    const unsigned Number = Next.oneOf(Numbers.Phis);
    const int Location = nextLocation();
    const auto [Block, Value, Part] = MF.DebugPHIPositions.find(Number)->second;
    if (Location == Nowhere || (Location < 0 && !startsItsSlot(Value, Part)))
      return;
    const auto Phi = BuildMI(*Block, Block->begin(), DebugLoc(), TII.get(TargetOpcode::DBG_PHI));
    if (Location > 0)
      Phi.addReg(Part ? TRI.getSubReg(Location, Part) : MCRegister(Location)).addImm(Number);
    else
      Phi.addFrameIndex(frameIndex(Location))
          .addImm(Number)
          .addImm(Part ? TRI.getSubRegIdxSize(Part)
                       : static_cast<int64_t>(TRI.getRegSizeInBits(*MRI.getRegClass(Value))));
  }
};

} // namespace kempe

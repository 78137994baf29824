// Gives the frame only to the regions of a function that `frames.py` chooses.
//
// LLVM writes one prologue and one epilogue, into two blocks that are there only for that. They are
// then copied to each edge that enters a region, and to each that leaves one.
#pragma once

#include "edges.h"
#include "frame_needs.h"
#include "server.h"
#include "unwinding.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"

#include <functional>

namespace kempe {

#if LLVM_VERSION_MAJOR >= 22
inline MachineBasicBlock *savePoint(const MachineFrameInfo &Frame) {
  return Frame.getSavePoints().empty() ? nullptr : Frame.getSavePoints().begin()->first;
}

inline void setPoints(MachineFrameInfo &Frame, MachineBasicBlock *Save,
                      MachineBasicBlock *Restore) {
  Frame.setSavePoints(Save ? SaveRestorePoints{{Save, {}}} : SaveRestorePoints());
  Frame.setRestorePoints(Restore ? SaveRestorePoints{{Restore, {}}} : SaveRestorePoints());
}
#else
inline MachineBasicBlock *savePoint(const MachineFrameInfo &Frame) { return Frame.getSavePoint(); }

inline void setPoints(MachineFrameInfo &Frame, MachineBasicBlock *Save,
                      MachineBasicBlock *Restore) {
  Frame.setSavePoint(Save);
  Frame.setRestorePoint(Restore);
}
#endif

class Regions {
public:
  // After LLVM's shrink-wrapping.
  bool plan(MachineFunction &MF, const MachineBlockFrequencyInfo &Frequencies) {
    if (!mayHaveRegions(MF))
      return false;
    const FrameNeeds Needs(MF);
    const auto IsNeedy = [&](const MachineBasicBlock &Block) { return Needs.of(Block); };
    const auto ReturnsOddly = [&](const MachineBasicBlock &Block) {
      return Block.isReturnBlock() && (!Block.succ_empty() || Needs.of(Block.back()));
    };
    if (IsNeedy(MF.front()) || none_of(MF, IsNeedy) || any_of(MF, ReturnsOddly))
      return false;
    const Words Chosen = server().ask(MF, FramesMessage, describe(MF, Needs, Frequencies));
    if (Chosen.front())
      return false;
    Framed.clear();
    for (const auto &[Block, HasFrame] : zip(MF, Chosen))
      if (HasFrame)
        Framed.insert(&Block);
    const auto IsServed = [&](const MachineBasicBlock &Block) {
      return (Framed.contains(&Block) || !IsNeedy(Block)) &&
             all_of(crossing(Block), [&](const auto *From) { return hasRoom(*From, Block); });
    };
    if (Chosen.size() != MF.size() || !all_of(MF, IsServed))
      fail(MF, "the allocator's answer is malformed: it leaves a block without its frame");
    addPatterns(MF);
    if (!Prologue)
      return true;
    for (MachineBasicBlock &Block : MF)
      for (MachineInstr &MI : Block)
        if (!Framed.contains(&Block) && Needs.locates(MI))
          MI.setDebugValueUndef();
    return true;
  }

  // After LLVM has written the prologue and the epilogue.
  bool copy(MachineFunction &MF) {
    if (!Prologue)
      return false;
    TII = MF.getSubtarget().getInstrInfo();
    TII->removeBranch(*Epilogue);
    if (none_of(*Epilogue, std::mem_fn(&MachineInstr::isCFIInstruction))) { // as with RISC-V in 19
      Unwinding Inside(MF);
      Inside.pass(*Prologue);
      Inside.changeTo(Unwinding(MF), {Epilogue, Epilogue->end()});
    }
    Prologue->removeSuccessor(Prologue->succ_begin());
    Epilogue->removeSuccessor(Epilogue);
    for (MachineBasicBlock *Block : to_vector(make_pointer_range(MF)))
      if (Block != Prologue && Block != Epilogue)
        enter(*Block);
    setPoints(MF.getFrameInfo(), nullptr, nullptr);
    removePatterns();
    if (!MF.getTarget().getTargetTriple().isX86()) // which has a pass of its own for any flow
      Unmended.insert(&MF.getFunction());
    return true;
  }

  // After the blocks are in their final order.
  bool mend(MachineFunction &MF) {
    const bool LacksRules = LLVM_VERSION_MAJOR < 22 && MF.getTarget().getTargetTriple().isRISCV() &&
                            MF.getFunction().getUWTableKind() == UWTableKind::Async &&
                            isKnownTarget(MF);
    if (!Unmended.erase(&MF.getFunction()) && !(LacksRules && addEpilogueRules(MF)))
      return false;
    mendUnwinding(MF);
    return true;
  }

private:
  const TargetInstrInfo *TII = nullptr;
  Blocks Framed;
  MachineBasicBlock *Prologue = nullptr;
  MachineBasicBlock *Epilogue = nullptr;
  SmallPtrSet<const Function *, 8> Unmended;

  static bool hasRoom(const MachineBasicBlock &From, const MachineBasicBlock &To) {
    return !To.isEHPad() && (To.pred_size() == 1 || canSplit(From, &To));
  }

  // `frames.py` gives the layout.
  static Message describe(MachineFunction &MF, const FrameNeeds &Needs,
                          const MachineBlockFrequencyInfo &Frequencies) {
    constexpr double Once = 1 << 20;
    constexpr double Most = 1e12;
    std::vector<size_t> Index(MF.getNumBlockIDs());
    std::vector<int> Cycle(MF.getNumBlockIDs()); // 0 for a block that never runs
    for (const auto &[At, Block] : enumerate(MF))
      Index[Block.getNumber()] = At;
    int Count = 0;
    for (auto Each = scc_begin(&MF); !Each.isAtEnd(); ++Each) {
      ++Count;
      for (const MachineBasicBlock *Block : *Each)
        Cycle[Block->getNumber()] = Count;
    }
    const MachineBasicBlock *Theirs = savePoint(MF.getFrameInfo());
    Message Out;
    Out.add(MF.size(), Theirs ? Index[Theirs->getNumber()] : 0);
    for (const MachineBasicBlock &Block : MF) {
      const double Runs = std::min(Frequencies.getBlockFreqRelativeToEntryBlock(&Block), Most);
      Out.add(Needs.of(Block), Runs * Once,
              count_if(Block, [](const MachineInstr &MI) { return !MI.isMetaInstruction(); }),
              Block.succ_size());
      for (const MachineBasicBlock *To : Block.successors()) {
        const BranchProbability Odds =
            MachineBranchProbabilityInfo().getEdgeProbability(&Block, To);
        Out.add(Index[To->getNumber()], Odds.scale(static_cast<uint64_t>(Runs * Once)),
                Cycle[Block.getNumber()] != Cycle[To->getNumber()] && hasRoom(Block, *To));
      }
    }
    return Out;
  }

  // All that is live where a copy will go is live in the patterns, so they keep it.
  void addPatterns(MachineFunction &MF) {
    TII = MF.getSubtarget().getInstrInfo();
    for (MachineBasicBlock &Block : make_early_inc_range(MF))
      if (Block.isReturnBlock() && Framed.contains(&Block))
        splitReturn(Block);
    MachineBasicBlock &Entry = MF.front();
    Prologue = MF.CreateMachineBasicBlock();
    Epilogue = MF.CreateMachineBasicBlock();
    for (const MachineBasicBlock &Block : MF)
      if (&Block == &Entry || !crossing(Block).empty())
        for (const auto &Live : Block.liveins()) {
          Prologue->addLiveIn(Live);
          Epilogue->addLiveIn(Live);
        }
    Prologue->sortUniqueLiveIns();
    Epilogue->sortUniqueLiveIns();
    MF.push_front(Prologue);
    MF.push_back(Epilogue);
    const TargetFrameLowering &Lowering = *MF.getSubtarget().getFrameLowering();
    Epilogue->addSuccessor(Epilogue);
    TII->insertUnconditionalBranch(*Epilogue, Epilogue, DebugLoc());
    if (Lowering.canUseAsPrologue(*Prologue) && Lowering.canUseAsEpilogue(*Epilogue)) {
      Prologue->addSuccessor(&Entry);
      setPoints(MF.getFrameInfo(), Prologue, Epilogue);
    } else {
      Epilogue->removeSuccessor(Epilogue);
      removePatterns();
    }
  }

  void removePatterns() {
    for (MachineBasicBlock **Pattern : {&Prologue, &Epilogue}) {
      (*Pattern)->clear();
      std::exchange(*Pattern, nullptr)->eraseFromParent();
    }
  }

  // The return gets a block with no frame, so that an edge leaves the region.
  static void splitReturn(MachineBasicBlock &Block) {
    MachineFunction &MF = *Block.getParent();
    MachineBasicBlock *Rest = MF.CreateMachineBasicBlock(Block.getBasicBlock());
    MF.insert(std::next(Block.getIterator()), Rest);
    Rest->splice(Rest->end(), &Block, Block.getFirstTerminator(), Block.end());
    Block.addSuccessor(Rest, BranchProbability::getOne());
    LivePhysRegs Live;
    computeAndAddLiveIns(Live, *Rest);
  }

  // The predecessors that differ from the block in having the frame.
  [[nodiscard]] SmallVector<MachineBasicBlock *> crossing(const MachineBasicBlock &Block) const {
    SmallSetVector<MachineBasicBlock *, 4> Found;
    for (MachineBasicBlock *From : Block.predecessors())
      if (Framed.contains(From) != Framed.contains(&Block))
        Found.insert(From);
    return {Found.begin(), Found.end()};
  }

  // All the edges that cross into the block share one copy.
  void enter(MachineBasicBlock &Block) {
    const bool HasFrame = Framed.contains(&Block);
    const auto Sources = crossing(Block);
    MachineBasicBlock *Shared = &Block;
    if (Sources.size() != Block.pred_size())
      for (MachineBasicBlock *From : Sources) {
        MachineBasicBlock *Middle = splitEdge(*From, &Block).Block;
        if (Shared == &Block) {
          Shared = Middle;
        } else {
          TII->removeBranch(*Middle);
          Middle->replaceSuccessor(&Block, Shared);
          TII->insertUnconditionalBranch(*Middle, Shared, DebugLoc());
          if (HasFrame)
            keepSaved(*Middle);
        }
      }
    if (HasFrame && !Sources.empty()) {
      paste(*Prologue, *Shared, DebugLoc());
      keepSaved(*Shared);
    } else if (!Sources.empty()) {
      paste(*Epilogue, *Shared, Block.isReturnBlock() ? Block.back().getDebugLoc() : DebugLoc());
    }
    if (!HasFrame && (Shared != &Block || Sources.empty()))
      keepSaved(Block);
  }

  // Where there is no frame, the callers' values are still in their registers.
  static void keepSaved(MachineBasicBlock &Block) {
    const MachineFunction &MF = *Block.getParent();
    for (const CalleeSavedInfo &Each : MF.getFrameInfo().getCalleeSavedInfo())
      if (!MF.getRegInfo().isReserved(Each.getReg()))
        Block.addLiveIn(Each.getReg());
    Block.sortUniqueLiveIns();
  }

  static void paste(const MachineBasicBlock &Pattern, MachineBasicBlock &Block,
                    const DebugLoc &Line) {
    MachineFunction &MF = *Block.getParent();
    const Place At{&Block, Block.begin()};
    // This takes no room. Without it, branch folding may hoist a step of the stack pointer and
    // leave its rule behind, and AArch64 schedules otherwise if a DBG_VALUE comes just before a
    // rule.
    if (!Pattern.empty() && !Pattern.front().mayLoadOrStore())
      BuildMI(Block, At.Before, Line, At.target().getInstrInfo()->get(TargetOpcode::MEMBARRIER));
    for (const MachineInstr &MI : Pattern) {
      MachineInstr &Copy = MF.cloneMachineInstrBundle(Block, At.Before, MI);
      Copy.setDebugLoc(Line);
      if (Copy.isCFIInstruction()) // so CFIFixup finds no prologue, and does nothing
        Copy.clearFlag(MachineInstr::FrameSetup);
    }
  }
};

} // namespace kempe

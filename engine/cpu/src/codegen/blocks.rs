//! Cranelift's blocks and jumps.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder};

use super::Frame;

pub(super) fn block_args(values: &[ir::Value]) -> Vec<BlockArg> {
    values.iter().map(|&value| value.into()).collect()
}

impl Frame<'_, '_> {
    /// A new block with parameters of these values' types.
    pub(super) fn block_like(&mut self, values: &[ir::Value]) -> ir::Block {
        let block = self.b.create_block();
        for &value in values {
            self.b.append_block_param(block, self.b.func.dfg.value_type(value));
        }
        block
    }

    /// Goes on in `block`, and gives its parameters.
    pub(super) fn enter(&mut self, block: ir::Block) -> Vec<ir::Value> {
        self.b.switch_to_block(block);
        self.b.block_params(block).to_vec()
    }

    pub(super) fn jump(&mut self, block: ir::Block, values: &[ir::Value]) {
        self.b.ins().jump(block, &block_args(values));
    }

    /// Goes on in a new block if `cond` holds, and else jumps.
    pub(super) fn proceed_if(&mut self, cond: ir::Value, otherwise: ir::Block, values: &[ir::Value]) {
        let next = self.branch_unless(cond, otherwise, values);
        self.b.switch_to_block(next);
    }

    /// Jumps unless `cond` holds, and gives the new block for when it does.
    pub(super) fn branch_unless(&mut self, cond: ir::Value, otherwise: ir::Block, values: &[ir::Value]) -> ir::Block {
        let next = self.b.create_block();
        // Cranelift visits a branch's second target first, and hoists nothing more out of a loop once it has visited
        // a block outside. So the block that goes on must be the second.
        let fails = self.b.ins().icmp_imm_u(IntCC::Equal, cond, 0);
        self.b.ins().brif(fails, otherwise, &block_args(values), next, &[]);
        next
    }

    /// Starts a loop whose variables begin as `values`; gives the block to jump back to, and the variables.
    pub(super) fn begin_loop(&mut self, values: &[ir::Value]) -> (ir::Block, Vec<ir::Value>) {
        let top = self.block_like(values);
        self.jump(top, values);
        (top, self.enter(top))
    }

    /// Runs another pass with `values` if `cond` holds, and else goes on in a new block.
    pub(super) fn repeat_if(&mut self, cond: ir::Value, top: ir::Block, values: &[ir::Value]) {
        let after = self.b.create_block();
        self.b.ins().brif(cond, top, &block_args(values), after, &[]);
        self.b.switch_to_block(after);
    }
}

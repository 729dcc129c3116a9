"""Teaches a small model to make five in a row, and scores it on held-out puzzles.

It trains with TRL, first on right answers and then on the judge's reward. The guide
"Train a model" explains each part. It needs `pip install trl`, and runs on a CPU.
"""

import argparse
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

import evalrun

SUITE = Path(__file__).with_name("suite.yaml")
MAX_REPLY_TOKENS = 8
SFT_BATCH = 4
GRPO_PROMPTS = 4
GRPO_SAMPLES = 4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--sft-steps", type=int, default=400)
parser.add_argument("--grpo-steps", type=int, default=16)
parser.add_argument("--limit", type=int, help="score only so many puzzles")
parser.add_argument("--out", type=Path, default=Path("results/five"))
options = parser.parse_args()

set_seed(0)
tokenizer = AutoTokenizer.from_pretrained(options.model, padding_side="left")
model: Any = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)


def generate(conversations: list[list[dict[str, Any]]]) -> list[evalrun.Reply]:
    inputs = tokenizer.apply_chat_template(
        conversations, add_generation_prompt=True, padding=True, return_tensors="pt"
    ).to(model.device)
    model.eval()
    with torch.autocast(model.device.type, torch.bfloat16):
        outputs = model.generate(
            **inputs, max_new_tokens=MAX_REPLY_TOKENS, do_sample=False, use_cache=True
        )
    return [
        evalrun.Reply(
            tokenizer.decode(ids, skip_special_tokens=True),
            truncated=tokenizer.eos_token_id not in ids,
        )
        for ids in outputs[:, inputs["input_ids"].shape[1] :].tolist()
    ]


def score(stage: str, earlier: evalrun.Run | None = None) -> evalrun.Run:
    """Scores the model as it is now, and compares it with an earlier stage."""
    run = evalrun.run(
        SUITE,
        model=generate,
        name="policy",
        tags={"stage": stage},
        limit=options.limit,
        baseline=earlier,
        out=options.out / stage,
    )
    print(f"\n{stage}\n{run}\n{run.metrics()}\n")
    return run


env = evalrun.Environment(SUITE)
common: dict[str, Any] = {
    "output_dir": str(options.out / "trainer"),
    "use_cpu": not torch.cuda.is_available(),
    "bf16": True,
    "activation_checkpointing": False,
    "save_strategy": "no",
    "report_to": "none",
}
before = score("before")

rows = env.dataset(SFT_BATCH * options.sft_steps, completion="{move}")
sft = SFTConfig(
    max_steps=options.sft_steps,
    per_device_train_batch_size=SFT_BATCH,
    learning_rate=2e-4,
    warmup_steps=10,
    **common,
)
SFTTrainer(
    model, sft, train_dataset=Dataset.from_list(rows), processing_class=tokenizer
).train()
after_sft = score("sft", before)

# Another seed gives puzzles that the model has not seen.
rows = env.dataset(GRPO_PROMPTS * options.grpo_steps, seed=1)
grpo = GRPOConfig(
    max_steps=options.grpo_steps,
    per_device_train_batch_size=GRPO_PROMPTS * GRPO_SAMPLES,
    num_generations=GRPO_SAMPLES,
    max_completion_length=MAX_REPLY_TOKENS,
    learning_rate=1e-5,
    logging_steps=1,
    **common,
)
GRPOTrainer(
    model,
    reward_funcs=[env.reward],
    args=grpo,
    train_dataset=Dataset.from_list(rows),
    processing_class=tokenizer,
).train()
score("grpo", after_sft)

"""Has peft train adapters on the tiny Marian, and writes lora_golden.json.

Run it with the Python of `tools/dev bench encoders`.
"""

import json
from pathlib import Path

import lora_case as case
import peft
import torch
import transformers

HERE = Path(__file__).parent
folder = HERE / "marian"
tokenizer = transformers.MarianTokenizer(
    *(str(folder / n) for n in ("source.spm", "target.spm", "vocab.json"))
)
batch = tokenizer(case.SOURCES, text_target=case.TARGETS, padding=True, return_tensors="pt")
batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100

layers = [*case.PARTS.values(), "fc1", "fc2"]
model = peft.get_peft_model(
    transformers.MarianMTModel.from_pretrained(folder, dropout=0.0),
    peft.LoraConfig(r=case.RANK, lora_alpha=case.ALPHA, target_modules=layers),
)
factors = {"a": [], "b": []}
for name, weight in model.named_parameters():
    if weight.requires_grad:
        module, factor = name.removeprefix("base_model.model.").split(".lora_")
        weight.data = torch.tensor(case.first_values(module, factor[0].lower(), weight.shape))
        factors[factor[0].lower()].append(weight)

groups = [{"params": factors["a"]}, {"params": factors["b"], "lr": case.RATE_OF_B}]
optimizer = torch.optim.AdamW(groups, case.RATE, weight_decay=case.DECAY)
losses = []
for _ in range(case.STEPS):
    optimizer.zero_grad()
    loss = model(**batch).loss
    loss.backward()
    optimizer.step()
    losses.append(round(loss.item(), 5))

merged = model.merge_and_unload()
name = "model.decoder.layers.1.encoder_attn.v_proj.weight"
golden = {
    "losses": losses,
    "last_loss": round(merged(**batch).loss.item(), 5),
    "trained_weights": sum(weight.numel() for weights in factors.values() for weight in weights),
    "first_rows": {name: [round(value, 5) for value in merged.state_dict()[name][0].tolist()]},
}
(HERE / "lora_golden.json").write_text(json.dumps(golden) + "\n")

"""Columns' names for a reader. The CSV files keep the short names, which programs rely on."""

import re

WHOLE = {
    "low": "95% from",
    "high": "95% to",
    "low_s": "95% from (s)",
    "high_s": "95% to (s)",
    "p": "p",
    "p_participants": "p by participants",
    "p_items": "p by items",
    "p_participants_holm": "Corrected p by participants",
    "p_items_holm": "Corrected p by items",
    "verdict_holm": "Corrected verdict",
    "sum_t": "Sum of t",
    "elog": "Empirical logit",
    "aligned_to": "Time zero",
    "p_holm": "Corrected p",
    "against": "Compared with",
    "against_value": "The other's value",
    "against_score": "The other's score",
    "against_share": "The other's share",
    "value": "The model's value",
    "estimate": "Difference",
    "green_equal": "GREEN, equal weights",
    "cider_change": "Change in CIDEr",
}
WORDS = {
    "eye voice": "eye–voice",
    "ssd": "SSD",
    "cider": "CIDEr",
    "green": "GREEN",
    "bleu1": "BLEU-1",
    "bleu4": "BLEU-4",
    "rouge l": "ROUGE-L",
    "val": "validation",
    "std": "SD",
    "rho": "ρ",
    "fdr": "FDR",
    "mantel": "Mantel",
    "paper": "paper's",
    "cpu": "CPU",
    "mb": "MB",
}


def heading(name: str) -> str:
    """A name that is not in snake case, such as a model's or a setting's, stays as it is."""
    if name in WHOLE or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        return WHOLE.get(name, name)
    text = re.sub(rf"\b(?:{'|'.join(WORDS)})\b", lambda match: WORDS[match[0]], name.replace("_", " "))
    text = re.sub(r"(?<!\d) (s|ms)$", r" (\1)", text)
    return text[0].upper() + text[1:] if text[0].isascii() else text

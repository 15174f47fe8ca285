"""Scores for translations."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from sacrebleu import BLEU, CHRF

from datamodules.text.files import tidy
from datamodules.text.tokens import WORD


def words(text: str) -> list[str]:
    """Lower-case words, with punctuation apart."""
    return WORD.findall(tidy(text).lower())


def textbook_bleu(translation: Sequence[str], reference: Sequence[str], k: int = 2) -> float:
    """Dive into Deep Learning's score for one sentence, from 0 to 1: the n-gram precisions to the power 1/2ⁿ."""
    if not translation:
        return 0.0
    score = math.exp(min(0, 1 - len(reference) / len(translation)))
    for n in range(1, min(k, len(translation)) + 1):
        ours, theirs = (Counter(tuple(s[i : i + n]) for i in range(len(s) - n + 1)) for s in (translation, reference))
        score *= ((ours & theirs).total() / ours.total()) ** 0.5**n
    return score


def _score(metric: BLEU | CHRF, translations: Iterable[str], references: Iterable[str]) -> float:
    """`metric.corpus_score`, which would hold the n-grams of all references at once: 15 kB for a sentence."""
    pairs = zip(translations, references, strict=True)
    counts = [metric._extract_corpus_statistics([ours], [[theirs]])[0] for ours, theirs in pairs]
    return metric._aggregate_and_compute(counts).score


def corpus_scores(translations: list[str], references: list[str], tokenizer: str) -> tuple[dict[str, float], str]:
    """Every score over a whole split, and sacreBLEU's signature for `bleu`."""
    bleu = BLEU(tokenize=tokenizer, force=True)
    ours, theirs = ([words(text) for text in side] for side in (translations, references))
    scores = {
        "bleu": _score(bleu, translations, references),
        "chrf": _score(CHRF(), translations, references),
        "bleu_tokenised": _score(BLEU(tokenize="none", force=True), map(" ".join, ours), map(" ".join, theirs)),
        "textbook_bleu": fmean(map(textbook_bleu, ours, theirs)),
    }
    return scores, str(bleu.get_signature())

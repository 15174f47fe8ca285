"""What models of text write, and what they cost."""

from time import perf_counter

import sacrebleu
import torch

import zoo
from zoo.experiments.lab.trial import Trial
from zoo.reports.measurements import Found

SEARCHES = {"greedy": (1, 0.75), "beam 2": (2, 0.75), "beam 5": (5, 0.75), "beam 10": (10, 0.75)}
SEARCHES |= {"beam 10, no penalty": (10, 0.0), "beam 10, penalty 1.5": (10, 1.5)}
PREFIXES = ("time traveller ", "the ", "i saw ", "it was ")


def _bleu(translations: list[str], pairs: list[tuple[str, str]]) -> float:
    return sacrebleu.corpus_bleu(translations, [[reference for _, reference in pairs]]).score


def searches(trial: Trial) -> Found:
    """The last arm's BLEU on the validation split, and its length against the references', by way of decoding."""
    *_, (_, model, data) = trial.trained()
    pairs, found = data.pairs("val")[: 8 if trial.quick else 500], {}
    for name, (beam, penalty) in SEARCHES.items():
        written = model.predict([source for source, _ in pairs], beam=beam, length_penalty=penalty)
        length = len(" ".join(written).split()) / len(" ".join(reference for _, reference in pairs).split())
        found[name] = {"BLEU": _bleu(written, pairs), "length ratio": length}
    return found


def by_length(trial: Trial) -> Found:
    """Each translator's BLEU on the validation split's quarters, from the shortest sources to the longest."""
    found = Found()
    for name, model, data in trial.trained():
        pairs = sorted(data.pairs("val")[: 8 if trial.quick else None], key=lambda pair: len(pair[0].split()))
        quarters = [pairs[i * len(pairs) // 4 : (i + 1) * len(pairs) // 4] for i in range(4)]
        scores = [_bleu(model.predict([source for source, _ in some]), some) for some in quarters]
        words = [sum(len(source.split()) for source, _ in some) / len(some) for some in quarters]
        found[name] = {"shortest": scores[0], "longest": scores[-1], "kept share": scores[-1] / (scores[0] or 1)}
        found[name]["by length"] = [words, scores]
    return found


def writing(trial: Trial) -> Found:
    """Each model's perplexity when it has only the past to go on, as it has in writing, and some of what it writes."""
    found = {}
    for name, model, data in trial.trained():
        state: list[torch.Tensor] = []
        tokens, losses = torch.tensor(data.encoded("val")[: 50 * 32]).long().view(32, 50), []
        for token, following in zip(tokens.split(1, 1), tokens[:, 1:].T, strict=False):
            features, state = model.net(token, state)
            losses.append(torch.nn.functional.cross_entropy(model.net.head(features[:, 0]), following))
        written = model.predict(PREFIXES, length=40, temperature=0.5, seed=trial.seed)
        found[name] = {"perplexity": torch.stack(losses).mean().exp(), "writes": " / ".join(written[:2])}
    return found


def cost(trial: Trial) -> Found:
    """Microseconds a token for a training pass over 4,096 tokens, by the length of their sequences: best of three."""
    lengths, found = (16, 64) if trial.quick else (16, 64, 256, 1024, 4096), {}
    models = {"self-attention": zoo.SelfAttentionTagger(), "BiLSTM": zoo.BiRNNTagger(embedding=64, hidden=48, layers=2)}
    for name, model in models.items():
        times = []
        for length in lengths:
            tokens, passes = torch.randint(4, 256, (lengths[-1] // length, length)), []
            for _ in range(3):
                start = perf_counter()
                model(tokens).sum().backward()
                passes.append(perf_counter() - start)
            times.append(1e6 * min(passes) / tokens.numel())
        found[name] = {"growth": times[-1] / times[0], "by length": [lengths, times]}
    return found

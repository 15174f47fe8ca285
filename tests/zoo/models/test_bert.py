import json
from pathlib import Path

import pytest
import torch

import zoo
from datamodules import CoNLLU, LabelledText, TextFile, UserError, WordPieces
from datamodules.batches import IGNORED
from support import labelled_numbers, save_labelled, save_text, save_treebank, summary
from zoo.tasks.bert_weights import find_bert

BASE = "google-bert/bert-base-uncased"
TEXTS = ["Héllo, wörld! It isn't 3.5% unaffable.", "Short.", "自注意力 and\u00a0emoji 🙂"]


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def base():
    try:
        return find_bert(BASE)
    except UserError:
        pytest.skip(f"{BASE} cannot be downloaded")


def test_bert_base_has_transformers_tokens_and_outputs_with_padding(base, transformers):
    inputs = transformers.AutoTokenizer.from_pretrained(BASE)(TEXTS, padding=True, return_tensors="pt")
    tokens, mask = inputs["input_ids"], inputs["attention_mask"].bool()
    assert [base.vocabulary.encode(text) for text in TEXTS] == [
        row[real][1:-1].tolist() for row, real in zip(tokens, mask, strict=True)
    ]
    inputs["token_type_ids"] = segments = (torch.arange(tokens.shape[1]) > 2).long().expand_as(tokens)
    model = zoo.BERT(pretrained=BASE, next_sentence=True).eval()
    with torch.no_grad():
        theirs = transformers.BertForPreTraining.from_pretrained(BASE).eval()(**inputs, output_hidden_states=True)
        features = model.net.encoder(tokens, mask, segments)
        pairs = [
            (features[mask], theirs.hidden_states[-1][mask]),
            (model.net.head(features[mask]), theirs.prediction_logits[mask]),
            (model.net.follows(features[:, 0]), theirs.seq_relationship_logits),
        ]
    for ours, reference in pairs:
        torch.testing.assert_close(ours, reference, atol=1e-4, rtol=1e-5)
    assert model.predict(["The capital of France is [MASK]."]) == ["The capital of France is paris."]


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("BERT", {"context": 512, "next_sentence": True}, 110_106_428),
        ("BERT", {"context": 512}, 109_514_298),
        ("BERTClassifier", {}, 109_483_778),
    ],
)
def test_parameter_counts(name, options, count):
    with torch.device("meta"):
        model = getattr(zoo, name)(width=768, heads=12, layers=12, vocab_size=30_522, **options)
    assert sum(parameter.numel() for parameter in model.parameters()) == count


@pytest.fixture
def folder(transformers):
    vocabulary = WordPieces().fit([text for text, _ in labelled_numbers(50)])
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 2, "intermediate_size": 12}
    config = transformers.BertConfig(vocab_size=len(vocabulary), max_position_embeddings=6, **sizes)
    config.initializer_range = 0.5
    transformers.BertModel(config).save_pretrained("mine")
    Path("mine/vocab.txt").write_text("\n".join(vocabulary.tokens))
    Path("mine/tokenizer_config.json").write_text('{"do_lower_case": false}')
    return "mine"


def test_a_local_folder_brings_its_weights_its_tokenizer_and_its_limit(folder, transformers):
    data = LabelledText(save_labelled("texts.csv", 30))
    model, (x, *_) = zoo.BERTClassifier.for_data(data, pretrained=folder).eval(), next(iter(data.val_dataloader()))
    assert (data.codec.max_length, data.codec.vocabulary.lowercase) == (6, False)
    reference = transformers.BertModel.from_pretrained(folder).eval()(x.values, x.mask).pooler_output
    torch.testing.assert_close(model.net.features(x.values, x.mask), reference)


def test_weights_that_are_no_plain_bert_are_refused(folder):
    with pytest.raises(UserError, match="has width 8"):
        zoo.BERTTagger(pretrained=folder, width=16)
    with pytest.raises(UserError, match="no BERT at"):
        zoo.BERTTagger(pretrained="not/at/all")
    config = Path(folder, "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"model_type": "roberta"}))
    with pytest.raises(UserError, match="roberta"):
        zoo.BERTTagger(pretrained=folder)


def test_only_chosen_tokens_count_in_the_loss():
    data = TextFile(save_text("text.txt", 60), steps=16, batch_size=8)
    model, batch = zoo.BERT.for_data(data, width=8).eval(), next(iter(data.train_dataloader()))
    count, means = model.step(batch)
    assert count == (batch.y != IGNORED).sum() == 8 * 2
    torch.testing.assert_close(means["loss"], torch.nn.functional.cross_entropy(model(batch.x).mT, batch.y))


def test_our_pretraining_fills_masks_and_starts_a_classifier_and_a_tagger(zoo_command, visit):
    Path("text.txt").write_text("One two three four five six .\n" * 200)
    sizes = "--model.width 32 --model.layers 1 --model.lr 0.01 --model.dropout 0 --data.steps 12 --data.batch_size 16"
    zoo_command(f"fit --model BERT {sizes} --data TextFile --data.path text.txt --trainer.max_epochs 8 --run_dir pre")
    assert summary("pre")["val/majority"] < 0.4
    assert "[MASK]" in visit("pre/report.html").locator("section", has_text="Filled-in").inner_text()
    pretrained = zoo.load("pre/checkpoints/best.ckpt")
    (filled,) = pretrained.predict(["One two " * 40 + "[MASK] four, [mask]"])
    assert filled.startswith("One two " * 40)
    assert "[" not in filled
    assert "has no [MASK]" in zoo_command.refuses("predict --ckpt_path pre/checkpoints/best.ckpt --input two")

    tagger = zoo.BERTTagger.for_data(CoNLLU(save_treebank("a.conllu", 20)), pretrained="pre/checkpoints/best.ckpt")
    torch.testing.assert_close(tagger.net.encoder.state_dict(), pretrained.net.encoder.state_dict())
    assert tagger.codec.vocabulary == pretrained.codec.vocabulary
    start = "--model BERTClassifier --model.pretrained pre/checkpoints/best.ckpt --trainer.max_epochs 1"
    zoo_command(f"fit {start} --data LabelledText --data.path {save_labelled('texts.csv', 40)} --run_dir tuned")
    Path("pre").rename("gone")
    zoo_command("test --ckpt_path tuned/checkpoints/best.ckpt")
    zoo_command("fit --ckpt_path tuned/checkpoints/last.ckpt --trainer.max_epochs 2")
    assert zoo.load("tuned/checkpoints/last.ckpt").codec.vocabulary == pretrained.codec.vocabulary

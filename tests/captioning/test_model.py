import pytest
import torch

from pipeline.captioning.dropout import dropped
from pipeline.captioning.model import Captioner, Shape
from pipeline.captioning.surprisal import content_bits
from pipeline.selftest.plain_decoder import PlainDecoder
from pipeline.settings import kinds
from pipeline.settings.load import build, preset
from tests.captioning.toy import BASIC, DESIGNS, KINDS, batch_of, toy


@pytest.mark.parametrize("kind", KINDS[:4])
def test_parameter_counts_at_the_paper_s_size(kind):
    with torch.device("meta"):
        model = Captioner(Shape(kinds.KINDS[kind], 21_634, 2048, 2048, build(preset("paper"), "").model))
    count = sum(parameter.numel() for parameter in model.parameters())
    assert count == 99_955_974 if kind == "gaze-2seq" else round(count / 1e6) == 85


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("kind", KINDS)
def test_losses_and_gradients_equal_the_plain_decoder_s(kind, design):
    model, examples = toy(kind, design=design)
    reference, batch = PlainDecoder(model), batch_of(examples)
    ours, theirs = model(batch), reference(batch)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    (ours.sum() + theirs.sum()).backward()
    gradients = [
        (model.attention_lstm.weight.grad[:, 8:], reference.attention_lstm.weight_hh.grad),
        (model.language_lstm.weight.grad[:, :-8], reference.language_lstm.weight_ih.grad),
        *(
            (a.grad, b.grad)
            for a, b in zip(model.query.parameters(), reference.query.parameters(), strict=True)
        ),
    ]
    if model.gaze_lstm:
        gradients.append((model.gaze_lstm.weight.grad, reference.gaze_lstm.weight_hh.grad))
    for own, other in gradients:
        torch.testing.assert_close(own, other, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("kind", BASIC)
def test_padding_and_company_change_nothing(kind):
    model, examples = toy(kind)
    for rows in ([0, 1, 2, 3, 4, 5], [2, 1, 4]):
        batch = batch_of(examples, rows)
        together = model(batch)
        for place, row in enumerate(rows):
            torch.testing.assert_close(
                together[batch.live[1] == place], model(batch_of(examples, [row])), atol=1e-4, rtol=1e-4
            )


@pytest.mark.parametrize("rate", [0, 0.05, 0.5, 0.99])
def test_dropout_zeroes_its_share_independently_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    values = dropped(torch.ones(400_001, 3), rate)
    zeroed = (values == 0).double()
    assert zeroed.mean(dim=0).tolist() == pytest.approx([rate] * 3, abs=0.003)
    assert zeroed.prod(dim=1).mean() == pytest.approx(rate**3, abs=0.003)
    assert values.max() == pytest.approx(1 / (1 - rate), rel=0.002)


@pytest.mark.parametrize("kind", ["gaze-agg", "gaze-seq", "gaze-2seq", "gaze-regions"])
def test_every_context_starts_as_strong_as_no_gaze_s(kind):
    toy_model, examples = toy(kind)
    batch = batch_of(examples)
    context = Captioner(toy_model.shape).see(batch)[2][..., -7:]
    plain = Captioner(toy("no-gaze")[0].shape).see(batch)[2]
    lengths = context.norm(dim=2)[batch.looked[batch.gaze_rows]]
    assert lengths.tolist() == pytest.approx([plain.norm(dim=2).mean().item()] * len(lengths), rel=0.02)


def test_bits_equal_the_definition_word_by_word():
    (model, examples), function_words = toy("gaze-regions"), [4, 6]
    bits, counts = content_bits(model, examples, function_words)
    for row, caption in enumerate(examples.encoded):
        chances = model.logits(batch_of(examples, [row])).softmax(dim=1)
        expected = [
            -(p[w] / p[[5, 7, 8]].sum()).log2().item()
            for p, w in zip(chances, caption[1:], strict=True)
            if w in (5, 7, 8)
        ]
        assert (bits[row], counts[row]) == (pytest.approx(sum(expected), abs=1e-3), len(expected))

from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer

import tutorlens
from tutorlens.features.encoders.bert import Bert
from tutorlens.features.encoders.tokenising import Tokeniser


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_the_built_graph_agrees_with_transformers(encoder, family):
    ids = transformers.AutoTokenizer.from_pretrained(encoder(family))("can you multiply the apples?").input_ids
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(encoder(family))(
            torch.tensor([ids]), output_hidden_states=True
        ).hidden_states
    expected = [states[layer][0].mean(0).numpy() for layer in (1, 2)]
    np.testing.assert_allclose(Bert(Path(encoder(family)), [1, 2]).vectors(ids), expected, atol=1e-5)


def _tokenisers(path, max_length):
    reference = transformers.AutoTokenizer.from_pretrained(path)
    return reference, Tokeniser(Tokenizer.from_str(reference.backend_tokenizer.to_str()), True, max_length)


@pytest.mark.parametrize("family", ["bert", "roberta", "deberta"])
def test_tokens_agree_with_transformers(encoder, family):
    reference, ours = _tokenisers(encoder(family), 128)
    (record,) = tutorlens.read([{"history": "Tutor: How many apples?\nStudent: 5", "reply": "you added"}])
    expected = reference(record.dialogue.text, record.reply, return_token_type_ids=True)
    assert ours.encode(record) == (expected.input_ids, expected.token_type_ids, [])


def test_a_long_history_loses_its_middle_and_the_reply_stays(encoder):
    reference, ours = _tokenisers(encoder("bert"), 24)
    (record,) = tutorlens.read(
        [{"history": f"Tutor: apples {'shop ' * 99}\nStudent: coins", "reply": "you added, so multiply"}]
    )
    encoded = ours.encode(record)
    assert (len(encoded.ids), encoded.warnings[0].code) == (24, "history-shortened")
    assert reference.decode(encoded.ids).startswith("[CLS] tutor : apples")
    assert reference.decode(encoded.ids).endswith("coins [SEP] you added, so multiply [SEP]")

"""Tiny random Hugging Face models, with real tokenizers trained on the toy data."""

import json

import sentencepiece
import torch
import transformers
from support import toy_records
from tokenizers import ByteLevelBPETokenizer
from tokenizers.implementations import BertWordPieceTokenizer

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


def _texts():
    return [text for record in toy_records() for text in (record.dialogue.text, record.reply)]


def _save(folder, tokenizer, model_class, config_class, **config):
    torch.manual_seed(0)
    tokenizer.model_max_length = 128
    tokenizer.save_pretrained(folder)
    config = config_class(
        vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, max_position_embeddings=130, **SIZES, **config
    )
    model_class(config).save_pretrained(folder)
    return str(folder)


def bert(folder):
    trained = BertWordPieceTokenizer()
    trained.train_from_iterator(_texts(), vocab_size=300, show_progress=False)
    tokenizer = transformers.BertTokenizer(vocab=dict(trained.get_vocab()))
    return _save(folder, tokenizer, transformers.BertForMaskedLM, transformers.BertConfig)


def roberta(folder):
    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator(
        _texts(), 500, show_progress=False, special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    )
    model = json.loads(trained.to_str())["model"]
    tokenizer = transformers.RobertaTokenizer(vocab=model["vocab"], merges=[tuple(pair) for pair in model["merges"]])
    return _save(folder, tokenizer, transformers.RobertaForMaskedLM, transformers.RobertaConfig, type_vocab_size=1)


def deberta(folder):
    """Laid out as DeBERTa-v3 is published: a SentencePiece model, no tokenizer.json, and PyTorch weights."""
    special = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "user_defined_symbols": ["[MASK]"]}
    special |= {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    with open(folder / "spm.model", "wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(_texts()),
            model_writer=file,
            vocab_size=120,
            hard_vocab_limit=False,
            minloglevel=2,
            **special,
        )
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false, "vocab_type": "spm"}')
    version_3 = {
        "relative_attention": True,
        "position_buckets": 16,
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
    }
    version_3 |= {"pos_att_type": ["p2c", "c2p"], "position_biased_input": False, "type_vocab_size": 0}
    config = transformers.DebertaV2Config(vocab_size=128, **SIZES, **version_3)
    config.save_pretrained(folder)
    torch.manual_seed(0)
    torch.save(transformers.DebertaV2Model(config).half().state_dict(), folder / "pytorch_model.bin")
    return str(folder)


def settings(encoder, **changes):
    quick = {"encoder": encoder, "epochs": 2, "folds": 1, "learning_rate": 5e-3, "max_length": 48, "batch_size": 8}
    return quick | {"precision": "fp32", "device": "cpu"} | changes

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.corpus.io.language import guess_language, guess_languages, stated_language
from tests.corpus.samples import EN, JA, KO, ZH_HANS, ZH_HANT

GUESSES = [
    (KO, "ko"),
    (unicodedata.normalize("NFD", KO), "ko"),
    ("大韓民國은 民主共和國이다.", "ko"),
    ("Kubernetes cluster에서 kubectl apply로 Deployment manifest를 rollout한다", "ko"),
    (ZH_HANS, "zh"),
    (ZH_HANT, "zh"),
    ("使用 Docker Compose 部署 PostgreSQL 和 Redis cluster", "zh"),
    ("首尔（서울）是韩国最大的城市，也是政治和经济中心。", "zh"),
    (JA, "ja"),
    ("都立図書館の開館時間と休み", "ja"),
    ("Docker Compose で PostgreSQL を起動する", "ja"),
    (EN, "und-Latn"),
    ("The word 茶 means tea in Chinese.", "und-Latn"),
    ("Beijing (北京) and Shanghai (上海) are the largest cities.", "und-Latn"),
    ("La bibliothèque est fermée le lundi.", "und-Latn"),
    ("Библиотека закрыта, см. README", "und-Cyrl"),
    ("ห้องสมุดปิดวันจันทร์", "und-Thai"),
    ("पुस्तकालय सोमवार को बंद है", "und-Deva"),
    ("12 + 30 = 42", "und"),
    ("🤖✨", "und"),
    ("", "und"),
]


@pytest.mark.parametrize(("text", "language"), GUESSES)
@pytest.mark.parametrize("times", [1, 7, 500])
def test_the_guess_follows_the_script_at_any_length(text, language, times):
    assert guess_language("\n".join([text] * times)) == language


def test_one_quoted_phrase_does_not_decide():
    assert guess_language("She wrote back with a cheerful 안녕 친구 yesterday.") == "und-Latn"


def test_a_long_text_is_judged_by_more_than_its_start():
    assert guess_language(EN * 100 + KO * 2000) == "ko"


@given(st.text(st.characters()))
def test_any_text_gets_a_tag(text):
    assert guess_language(text)[:3] in ("ko", "ja", "zh", "und")


@pytest.mark.parametrize(
    ("label", "language"),
    [
        ("KO", "ko"),
        (" zh_hant ", "zh-Hant"),
        ("en-us", "en-US"),
        ("Korean", "Korean"),
        ("", None),
        ("a\x1b[0m", None),
    ],
)
def test_a_stated_tag_takes_its_usual_case(label, language):
    assert stated_language(label) == language


@given(st.lists(st.text("aZ1 .é가ᄀ猫𠀀のアー・яก\u0301\ud7a4\ud7ff😀\n"), min_size=1))
def test_guessing_many_texts_at_once_changes_no_guess(texts):
    texts += [text for text, _ in GUESSES] + ["1" * 3000 + "я" + "1" * 3001]
    assert guess_languages(texts) == list(map(guess_language, texts))

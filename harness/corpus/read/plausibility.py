"""How much a decoding looks like Korean, Chinese or Japanese text.

Nearly any bytes are valid in GB18030, and Korean ones are even common characters there. But in
real text a few hundred characters make up most of the whole, and in a misreading they do not.
A score is the log of the odds of the text under that model, against chance.
"""

import functools
import math
import unicodedata
from collections import Counter

_KOREAN = (
    "이다는의에을하고가한로지기서은사대도를리시자수인으어정적부일나있국전아해과되제주었들상"
    "라스구년보원장성화위동공그와만여소중신했문개계경게조면학선회교유였용미비우관세명연할세"
    "내무치트당발거마방요니습합입된작재모오물실통분행영식진간월후것않없등단체생결현업르데러"
    "안두산민법역군음표종때바운력차터본각반호드며려저많최같야양포던히말파까함또새번및확될될"
    "처프설임강속출심근금불래권매감점약료예청남건직입록변크받날람네녕십오늘세든좋알집못더잘"
)
_SHARED_HAN = (
    "的一是在不了有和人中大上我以要他用生到作地出就分成可主年同工也能下子面而方多定行法所民"
    "得十三之等部度家力如水化高自二理起小物加量都制使本去把性好合因由其些然前外天政四日那社"
    "事平形相全表各重新心反你明看原又利比或但第向道此只解意建月公系很情者最立代想已通提直程"
    "展五果料位入常文次品式活及管特件求老基流路少山接知期根手指九做被北南西世界名美教市首海"
    "王包括曾州城目受自安今至身金回任取器打先再保交共收改清放科信候需治字商元台女司器服每她"
    "吃您太什球空口色型族影演列港香德斯克拉文星早朋友文件提供更示超未完容功失案始除存住周客"
)
_SIMPLIFIED = (
    "这为个国来时们于对会发动过说产种后学经进着电里现实两体机当点从业应开还义样与关间线内数"
    "么质气条变没结问无军并题员总设长头资边级图统较组将见计别运论农几区强决干必战则据处东门"
    "万亚车号称书语请录务网页户广场华历区传报认让给爱话该测试错误输议记亿达约师际导术显吗谢"
)
_TRADITIONAL = (
    "這為個國來時們於對會發動過說產種後學經進著電裡現實兩體機當點從業應開還義樣與關間線內數"
    "麼質氣條變沒結問無軍並題員總設長頭資邊級圖統較組將見計別運論農幾區強決幹必戰則據處東門"
    "萬亞車號稱書語請錄務網頁戶廣場華歷臺傳報認讓給愛話該測試錯誤輸議記億達約師際導術顯嗎謝灣"
)
_JAPANESE = "".join(map(chr, [*range(0x3041, 0x3094), *range(0x30A1, 0x30F5)])) + (
    "ー日年人大本中一国会月上出学行者時生事的合分地場用後自業部方発間同前代長社東成内作家市"
    "定動高子対見語新名現法化機関物主以立下世全通体開道手目当実理度入外性最要言金米明問今私"
)
_PUNCTUATION = "\u3000，。、：；？！（）「」『』《》“”‘’·・…—～"

# By language: the frequent characters and their share of real text; then the standard, and the
# range of its codes, that hold nearly all the rest.
_MODELS = {
    "ko": (_KOREAN, 0.82, "euc_kr", b"\xb0\xa1", b"\xc8\xfe"),
    "zh-Hans": (_SHARED_HAN + _SIMPLIFIED, 0.62, "gb2312", b"\xb0\xa1", b"\xd7\xf9"),
    "zh-Hant": (_SHARED_HAN + _TRADITIONAL, 0.62, "big5", b"\xa4\x40", b"\xc6\x7e"),
    "ja": (_JAPANESE, 0.72, "euc_jp", b"\xb0\xa1", b"\xcf\xd3"),
}
_LANGUAGES = {
    "cp949": ("ko",),
    "gb18030": ("zh-Hans", "zh-Hant"),
    "cp950": ("zh-Hant",),
    "cp932": ("ja",),
    "euc_jp": ("ja",),
}
_CHANCE = 1 / 7000
_COMMON_CHARACTERS = 3500
_RARE = -4.0
_IMPOSSIBLE = -12.0
_LEAST_MEAN = 0.4


def legacy_score(text: str, codec: str) -> float:
    """The evidence that `text`, as `codec` decoded it, is real."""
    counts = {char: n for char, n in Counter(text).items() if not char.isascii()}
    return max(
        _total({char: _weight(char, language) for char in counts}, counts)
        for language in _LANGUAGES[codec]
    )


def wide_score(text: str) -> float:
    """The same for UTF-16 and UTF-32, which may hold any language."""
    counts = Counter(text)
    return _total({char: _wide_weight(char) for char in counts}, counts)


def _total(weights: dict[str, float], counts: dict[str, int]) -> float:
    # One lucky character, repeated, is not a text: repeats count for less.
    damped = {char: n**0.75 for char, n in counts.items()}
    score = sum(weights[char] * n for char, n in damped.items())
    return score if score >= _LEAST_MEAN * sum(damped.values()) else min(score, 0.0)


@functools.lru_cache(maxsize=1 << 16)
def _weight(char: str, language: str) -> float:
    frequent, share, standard, first, last = _MODELS[language]
    if char in frequent or char in _PUNCTUATION:
        return math.log(share / (len(frequent) + len(_PUNCTUATION)) / _CHANCE)
    if char == "\ufffd" or unicodedata.category(char) in ("Cc", "Cn", "Co"):
        return _IMPOSSIBLE
    code = char.encode(standard, "ignore")
    if len(code) == 2 and first <= code <= last:
        return math.log((1 - share) / _COMMON_CHARACTERS / _CHANCE)
    # Full-width letters and digits, and the standard's first rows of symbols.
    if "\uff01" <= char <= "\uff5e" or (len(code) == 2 and code[0] in b"\xa1\xa2"):
        return -1.0
    return _RARE


def _wide_weight(char: str) -> float:
    if char in "\t\n\r" or " " <= char <= "~":
        return 4.0
    if char == "\ufffd" or unicodedata.category(char) in ("Cc", "Cn", "Co"):
        return _IMPOSSIBLE * 2
    # The alphabets, and emoji.
    if char < "\u1a00" or "\u1e00" <= char <= "\u2027" or "\U0001f300" <= char <= "\U0001faff":
        return 0.5
    return max(_weight(char, language) for language in _MODELS)

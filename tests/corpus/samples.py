"""Sentences written for these tests."""

import json

KO = "도서관은 매주 월요일에 문을 닫고, 주말에는 오후 다섯 시까지 운영합니다."
ZH_HANS = "图书馆每周一闭馆，周末开放到下午五点，请大家提前安排时间。"
ZH_HANT = "圖書館每週一休館，週末開放到下午五點，請大家提前安排時間。"
JA = "図書館は毎週月曜日が休みで、週末は午後五時まで開いています。"
EN = "The library closes on Mondays, and at five on weekends."


def json_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def chatgpt_node(parent, role, uploads=(), **content):
    """One message of a ChatGPT export."""
    message = {"author": {"role": role}, "content": content}
    if uploads:
        message["metadata"] = {"attachments": [{"id": upload} for upload in uploads]}
    return {"parent": parent, "message": message}

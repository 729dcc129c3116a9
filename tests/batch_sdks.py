"""Drives the tests' scripted batch service with the official SDKs, which check each response's form.

The argument is the service's base address on loopback. The service treats a request as its text says.
"""

import json
import sys

import anthropic
import openai
from openai.types.chat import ChatCompletion

TEXTS = ["reply", "error", "expire"]


def body(text):
    return {
        "model": "m",
        "max_tokens": 5,
        "messages": [{"role": "user", "content": text}],
    }


def drive_openai(url):
    client = openai.OpenAI(
        base_url=url, api_key="none", _strict_response_validation=True
    )
    endpoint = "/v1/chat/completions"
    lines = [
        {"custom_id": text, "method": "POST", "url": endpoint, "body": body(text)}
        for text in TEXTS
    ]
    content = "".join(json.dumps(line) + "\n" for line in lines).encode()
    file = client.files.create(file=("requests.jsonl", content), purpose="batch")
    for tag in "abc":
        batch = client.batches.create(
            input_file_id=file.id,
            endpoint=endpoint,
            completion_window="24h",
            metadata={"tag": tag},
        )
    assert batch.status == "validating"
    while batch.status in ("validating", "in_progress"):
        batch = client.batches.retrieve(batch.id)
    assert batch.status == "expired"
    assert batch.request_counts.to_dict() == {"total": 3, "completed": 1, "failed": 2}
    assert [listed.metadata["tag"] for listed in client.batches.list(limit=100)] == [
        "c",
        "b",
        "a",
    ]
    files = [
        client.files.content(name).text
        for name in (batch.output_file_id, batch.error_file_id)
    ]
    results = {
        line["custom_id"]: line for line in map(json.loads, "".join(files).splitlines())
    }
    assert results["error"]["response"]["status_code"] == 400
    assert results["expire"]["error"]["code"] == "batch_expired"
    completion = ChatCompletion.model_validate(results["reply"]["response"]["body"])
    print("openai:", completion.choices[0].message.content)


def drive_anthropic(url):
    client = anthropic.Anthropic(
        base_url=url.removesuffix("/v1"),
        api_key="none",
        _strict_response_validation=True,
    )
    batches = client.messages.batches
    requests = [{"custom_id": text, "params": body(text)} for text in TEXTS]
    created = [batches.create(requests=requests) for _ in range(3)]
    batch = created[-1]
    assert batch.request_counts.processing == 3
    while batch.processing_status != "ended":
        batch = batches.retrieve(batch.id)
    assert [listed.id for listed in batches.list(limit=100)] == [
        it.id for it in reversed(created)
    ]
    results = {line.custom_id: line.result for line in batches.results(batch.id)}
    for result in results.values():
        type(result).model_validate(result.to_dict())
    assert results["error"].error.error.type == "invalid_request_error"
    assert results["expire"].type == "expired"
    print("anthropic:", results["reply"].message.content[0].text)


drive_openai(sys.argv[1])
drive_anthropic(sys.argv[1])

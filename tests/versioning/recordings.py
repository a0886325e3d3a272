"""GENERATED recordings of noise, in the forms in which labs keep them."""

import base64
import io
import json
import sqlite3
import zipfile
from contextlib import closing

import av
import numpy as np
import soundfile

RATE = 48_000
# By the ending that such a file has: FFmpeg's container and codec.
CONTAINERS = {
    "mpg": ("mpeg", "mp2"),
    "m4v": ("ipod", "aac"),
    "MTS": ("mpegts", "ac3"),
    "bwf": ("wav", "pcm_s16le"),
    "wv": ("wv", "wavpack"),
    "webm": ("webm", "libopus"),
}


def noise(seed=0):
    return np.random.default_rng(seed).normal(0, 2000, RATE // 2).astype("i2")


def wav(seed=0):
    soundfile.write(stream := io.BytesIO(), noise(seed), RATE, format="WAV")
    return stream.getvalue()


def encoded(ending):
    container, codec = CONTAINERS[ending]
    with av.open(stream := io.BytesIO(), "w", format=container) as file:
        sound = file.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(noise()[None], "s16", "mono")
        frame.sample_rate = RATE
        file.mux([*sound.encode(frame), *sound.encode(None)])
    return stream.getvalue()


def audacity_project():
    """SQLite, with bare samples in it."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table sampleblocks (samples blob)")
        database.execute("insert into sampleblocks values (?)", [noise().astype("f4").tobytes()])
        database.commit()
        return database.serialize()


def in_base64(content):
    return base64.b64encode(content).decode()


def jspsych_table(response):
    samples = json.dumps([{"x": 5, "y": 5, "t": 20 * n} for n in range(50)]).replace('"', '""')
    return f'"trial_type","response","webgazer_data"\n"html-audio-response","{response}","{samples}"\n'


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()

"""A GENERATED EyeLink study with planted truth, laid out as docs/study.md describes."""

import numpy as np
import pandas as pd
import soundfile
from PIL import Image

from pipeline.demo import voices

SIZE, CORNER = (800, 600), np.array([112, 84])
PLACES = {"boom": (180, 280), "huis": (580, 280), "cross": (400, 300), "rest": (400, 520)}
LEADS = {"early": 1.0, "late": 0.6}
LOOK_S, CROSS_S, AUDIO_START_MS = 0.5, 0.8, 100_000


def _recording(fixations, start_ms, end_ms):
    lines = [f"START\t{start_ms} \tLEFT\tSAMPLES\tEVENTS", "SAMPLES\tGAZE\tLEFT\tRATE\t 250.00"]
    for first, last, place in fixations:
        (x, y), first, last = CORNER + PLACES[place], round(first), round(last)
        lines += [f"{at}\t {x:.1f}\t {y:.1f}\t 900.0\t..." for at in range(first, last, 4)]
        lines.append(f"EFIX L   {first}\t{last - 1}\t{last - first}\t {x:.1f}\t {y:.1f}\t 900")
    return [*lines, f"END\t{end_ms} \tSAMPLES\tEVENTS"]


def generate(folder, participants=3, trials=4):
    """Returns each name's true onset on its session's clock."""
    for name in ("images", "audio", "gaze", "transcripts"):
        (folder / name).mkdir(exist_ok=True)
    sheet, areas, truth = [], [], []
    for n in range(1, trials + 1):
        Image.new("RGB", SIZE, (40 * n, 200, 220)).save(folder / f"images/scene{n}.png")
        areas += [
            f"scene{n},boom,agent,boom|struik,ellipse,100,200,260,360",
            f"scene{n},huis,target,huis,rectangle,500,200,660,360",
        ]
    areas.append("scene1,zon,,,rectangle,10,10,60,60")
    for speaker in range(participants):
        who, rng = f"p{speaker + 1:02}", np.random.default_rng(speaker)
        sound, lines = (
            [np.zeros(3 * voices.RATE)],
            [
                "** CONVERTED FROM GENERATED.edf",
                "MSG\t99000 DISPLAY_COORDS 0 0 1023 767",
                f"MSG\t{AUDIO_START_MS} AUDIO_START",
            ],
        )
        for n in range(1, trials + 1):
            words = ["ik", "zie", "een", "boom", "en", "daarna", "ook", "nog", "een", "huis"]
            samples, onsets = voices.speak(words, speaker, rng)
            condition, start_s = list(LEADS)[(n + speaker) % 2], sum(map(len, sound)) / voices.RATE
            sound += [np.zeros(round((CROSS_S + 0.5) * voices.RATE)), samples, np.zeros(voices.RATE)]
            start = AUDIO_START_MS + round(1000 * start_s)
            shown, gone = (
                start + round(1000 * CROSS_S),
                start + round(1000 * (CROSS_S + 0.6 + len(samples) / voices.RATE)),
            )
            # The look at the cross goes on for a moment after the picture has come, as a real one does.
            fixations = [(start, shown + 150, "cross")]
            for name in ("boom", "huis"):
                onset_s = start_s + CROSS_S + 0.5 + onsets[words.index(name)]
                look = AUDIO_START_MS + 1000 * (onset_s - LEADS[condition])
                fixations += [(fixations[-1][1], look, "rest"), (look, look + 1000 * LOOK_S, name)]
                truth.append({"trial": f"{who}_scene{n}", "word": name, "true_s": onset_s})
            recording = _recording([*fixations, (fixations[-1][1], gone + 40, "rest")], start, gone + 45)
            lines += [f"MSG\t{start - 5} TRIALID {n}", *recording[:2], f"MSG\t{shown + 12} 12 IMAGE_ON"]
            lines += [
                f"MSG\t{shown + 13} !V IMGLOAD CENTER images/scene{n}.png 512 384",
                *recording[2:-1],
                f"MSG\t{gone} IMAGE_OFF",
                recording[-1],
            ]
            lines += [
                f"MSG\t{gone + 50} !V TRIAL_VAR condition {condition}",
                f"MSG\t{gone + 100} TRIAL_RESULT 0",
            ]
            (folder / f"transcripts/{who}_{n}.txt").write_text(f"SPEAKER 1: {' '.join(words)} [lacht]\n")
            sheet.append(
                f"{who},images/scene{n}.png,audio/{who}.wav,gaze/{who}.asc,{n},transcripts/{who}_{n}.txt,{23 + speaker}"
            )
        soundfile.write(folder / f"audio/{who}.wav", np.concatenate(sound), voices.RATE)
        (folder / f"gaze/{who}.asc").write_text("\n".join(lines) + "\n")
    (folder / "samples.csv").write_text(
        "\n".join(["participant,image,audio,gaze,gaze_trial,transcript_file,age", *sheet, ""])
    )
    (folder / "areas.csv").write_text(
        "\n".join(["image,label,role,words,shape,left,top,right,bottom", *areas, ""])
    )
    return pd.DataFrame(truth)

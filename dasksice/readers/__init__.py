"""The input formats. A format's module is imported only when it is asked for."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from dasksice.errors import InputError, unknown
from dasksice.readers.base import Reader

# Raise this when a reader or the cleaning policy changes what the same files give.
VERSION = 2

FORMATS = {
    "table": "dasksice.readers.table:Table",
    "numpy": "dasksice.readers.npy:NumpyReader",
    "mat": "dasksice.readers.mat:MatReader",
    "ts": "dasksice.readers.ts:TsReader",
    "arff": "dasksice.readers.arff:ArffReader",
    "amc": "dasksice.readers.amc:AmcReader",
    "bvh": "dasksice.readers.bvh:BvhReader",
    "ntu": "dasksice.readers.ntu:NtuReader",
    "msr-action3d": "dasksice.readers.msr_action3d:MsrAction3dReader",
    "msr-dailyactivity3d": "dasksice.readers.msr_dailyactivity3d:MsrDailyActivity3dReader",
    "msrc12": "dasksice.readers.msrc12:Msrc12Reader",
    "utkinect": "dasksice.readers.utkinect:UtkinectReader",
    "florence3d": "dasksice.readers.florence3d:Florence3dReader",
    "coco": "dasksice.readers.coco:CocoReader",
    "openpose": "dasksice.readers.openpose:OpenposeReader",
    "mediapipe": "dasksice.readers.mediapipe:MediapipeReader",
    "images": "dasksice.readers.images:ImageReader",
}


def make_reader(format: str, options: Mapping[str, Any]) -> Reader:
    """The reader of `format`, set up with `options`, or an `InputError`."""
    return reader_class(format).parse({**options, "format": format})


def reader_class(format: str) -> type[Reader]:
    if format not in FORMATS:
        # People give the suffix of their files, such as "csv", for the format.
        owners = [name for name in FORMATS if f"*.{format}" in reader_class(name).patterns]
        raise InputError(unknown("format", format, owners or FORMATS))
    return resolve_name(FORMATS[format])

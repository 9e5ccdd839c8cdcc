import pytest

from eigenwatch.common.substreams import likely_substream

HOST = "rtsp://admin:a/stream1@camera.invalid:554"


@pytest.mark.parametrize(
    ("main", "small"),
    [
        ("/Streaming/Channels/1101", "/Streaming/Channels/1102"),
        ("/ISAPI/streaming/channels/101?transportmode=unicast", "/ISAPI/streaming/channels/102?transportmode=unicast"),
        ("/h264/ch1/main/av_stream", "/h264/ch1/sub/av_stream"),
        ("/cam/realmonitor?channel=3&subtype=0", "/cam/realmonitor?channel=3&subtype=1"),
        ("/h265Preview_01_main", "/h264Preview_01_sub"),
        ("/stream1", "/stream2"),
        ("/unicast/c2/s0/live", "/unicast/c2/s1/live"),
        ("/media/video1", "/media/video2"),
        ("/videoMain", "/videoSub"),
        ("/axis-media/media.amp", "/axis-media/media.amp?resolution=640x360"),
    ],
)
def test_only_the_path_changes(main, small):
    assert likely_substream(HOST + main) == HOST + small
    assert likely_substream(HOST + small) is None


@pytest.mark.parametrize("url", [HOST, f"{HOST}/door", "rtsp://stream1", "/videos/stream1"])
def test_anything_else_has_none(url):
    assert likely_substream(url) is None

"""A request to zoo serve may ask for an interval."""

from test_serve import predicted, serving


def test_requests_with_and_without_an_interval_get_what_predict_writes(zoo):
    zoo.table("t.csv", 600, columns=2)
    zoo.write("row.csv", "x0,x1\n0.5,-1\n")
    zoo("train", "tabular.tabnet", "-o", "run", data__train="t.csv", data__target="y", trainer__max_steps=5)
    request = {"table": [{"x0": 0.5, "x1": -1}]}
    expected = predicted(zoo, "run", "row.csv", "--predict.interval=0.8")
    with serving(zoo, "run", predict__interval=0.8) as server:
        assert server("/predict", request)["predictions"] == expected
        plain = server("/predict", request | {"options": {"predict.interval": "none"}})["predictions"]
        assert plain == [{"prediction": expected[0]["prediction"]}]
        refusal = server("/predict", request | {"options": {"predict.interval": 0.999}}, status=400)
        assert "held-out rows" in str(refusal)
    assert expected[0]["lower"] < expected[0]["upper"]
    assert "held-out rows" in zoo("serve", "run", port=0, predict__interval=0.999, code=2).err

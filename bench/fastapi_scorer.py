"""The server's peer, as lean as FastAPI allows. Arguments: the model's file, and a port."""

import sys

import numpy as np
import uvicorn
import xgboost
from fastapi import FastAPI, Request, Response

booster = xgboost.Booster({"nthread": 1}, model_file=sys.argv[1])
names = [f"c{index + 1}" for index in range(booster.num_features())]
app = FastAPI()


@app.post("/v1/score")
async def score(request: Request) -> Response:
    row = await request.json()
    scores = booster.inplace_predict(np.array([[row[name] for name in names]], np.float32))
    return Response(f'{{"score":{scores[0]}}}', media_type="application/json")


if __name__ == "__main__":
    uvicorn.run("fastapi_scorer:app", port=int(sys.argv[2]), workers=2, log_level="error")

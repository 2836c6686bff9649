"""A classifier's answers from LiteRT's own Python package, to hold perfgate's figures against."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter


def block_images(count, size):
    """Squares of random colours. Plain noise gets nearly the same answer every time."""
    blocks = np.random.default_rng(0).integers(0, 256, (count, 1, 8, 8, 3)).astype(np.uint8)
    return blocks.repeat(size // 8, axis=2).repeat(size // 8, axis=3)


def answers_of(path, images):
    """A row for each image, dequantised."""
    interpreter = Interpreter(model_path=str(path))
    interpreter.allocate_tensors()
    (taken,), (given,) = interpreter.get_input_details(), interpreter.get_output_details()
    rows = []
    for image in images:
        scale, zero = taken["quantization"]
        fed = np.clip(np.round(image / scale) + zero, -128, 127) if scale else image
        interpreter.set_tensor(taken["index"], fed.astype(taken["dtype"]))
        interpreter.invoke()
        scale, zero = given["quantization"]
        rows.append((interpreter.get_tensor(given["index"])[0].astype(float) - zero) * (scale or 1))
    return np.array(rows)

"""Pictures are made from arrays, and arrays from pictures."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

y, x = np.mgrid[:24, :32]
rgb = np.stack([x * 8, y * 10, (x + y) % 7 * 36], axis=-1).astype(np.uint8)
picture = Image.fromarray(rgb)
print(picture.size, picture.mode, picture.getpixel((5, 7)))

for view in (rgb[::-1], rgb[:, :, ::-1], rgb.transpose(1, 0, 2), rgb[4:10, 3:9, 1], 255 - rgb, rgb[..., 0] > 100):
    image = Image.fromarray(view)
    print(image.mode, image.size, image.getpixel((2, 3)), sum(image.tobytes()))
print(Image.fromarray((x / 4).astype(np.float32)).getextrema(), Image.fromarray((x * y).astype(np.uint16)).mode)

blurred = np.asarray(picture.filter(ImageFilter.BoxBlur(1)))
print(blurred.shape, blurred.dtype, blurred[3, 4], np.abs(blurred.astype(int) - rgb).max())
grey = np.array(picture.convert("L"), dtype=float) / 255
grey[grey < 0.3] = 0
print(Image.fromarray(np.uint8(grey * 255)).histogram()[0], round(np.mean(picture), 6))
print(np.stack([picture, picture]).shape, np.array([picture.resize((4, 2))] * 3).shape)

editable = np.array(picture)
editable[:5, :5] = [255, 0, 0]
editable[..., 2] //= 2
alpha = np.full((24, 32), 128, np.uint8)
file = io.BytesIO()
Image.fromarray(np.dstack([editable, alpha])).save(file, "PNG")
print(np.array_equal(np.array(Image.open(file))[..., :3], editable), picture.getpixel((0, 0)))

corners = np.array([[2, 2], [14, 3], [8, 10]]) * 2
canvas = Image.new("RGB", picture.size, tuple(rgb[3, 3]))
ImageDraw.Draw(canvas).polygon([tuple(corner) for corner in corners], fill=tuple(rgb[20, 20]))
print(sorted(canvas.getcolors()), canvas.crop(tuple(corners[:2].ravel())).size)

indexed = Image.fromarray((x % 4).astype(np.uint8))
indexed.putpalette((np.arange(12) * 20).astype(np.uint8).tobytes())
print(indexed.convert("RGB").getpixel((3, 0)), picture.point(list(np.tile(255 - np.arange(256), 3))).getpixel((1, 1)))
print(np.frombuffer(picture.tobytes(), np.uint8).reshape(24, 32, 3)[2, 3])

"""Arrays go into frames and come back out."""

import io

import numpy as np
import pandas as pd

rng = np.random.default_rng(1)
price = np.round(rng.uniform(5, 50, 12) * 1.2, 2)
units = np.arange(12) % 5 + 1
shops = np.array(["north", "south", "east"])

frame = pd.DataFrame({"price": price, "units": units, "shop": shops[np.arange(12) % 3]})
frame["revenue"] = price * units
frame["log"] = np.log(frame["price"])
frame["band"] = np.where(frame["price"] > 30, "high", "low")
frame["bonus"] = np.where(units > 2, frame["revenue"], 0)
frame["root"] = np.sqrt(frame.units.to_numpy())
print(frame.round(4), frame.dtypes, sep="\n")

print(frame[price > 30].round(3))
print(frame.loc[(units > 1) & (price < 40), "shop"].tolist())
print(frame[(frame.units > 1) & (price < 40)].shape, frame[(price < 40) & (frame.units > 1)].shape)
print(frame.iloc[np.array([3, 1, 2]) * 2].index.tolist(), frame.loc[np.arange(2) + 4, "units"].tolist())
print(frame.iloc[np.argmax(price)]["shop"], frame.iloc[np.argsort(price)[:3]].index.tolist())
frame.loc[units == 1, "price"] = price[units == 1] * 2
frame.loc[frame.units == 2, "bonus"] = np.nan
print(frame.describe().round(4))

print(frame.groupby("shop")["revenue"].agg(np.sum).round(4))
print(frame.groupby(units % 2)["price"].mean().round(4))
print(frame.groupby("shop")["price"].transform(lambda p: (p - np.mean(p)) / np.std(p)).round(4).tolist())
print(frame[["price", "units"]].apply(np.sqrt).round(4).head(3))
print(frame["price"].rolling(3).apply(lambda window: np.max(window) - np.min(window), raw=True).round(4).tolist())
print(frame.select_dtypes(include=np.number).columns.tolist(), frame.units.astype(np.float32).dtype)

series = pd.Series(np.linspace(0, 1, 5) ** 2, index=np.arange(5) * 10, name="square")
print(series, series + np.ones(5), np.ones(5) - series, np.exp(series).round(6), sep="\n")
print(np.maximum(series, 0.2), np.cumsum(series), np.clip(series, 0.1, 0.5), np.round(series, 1), sep="\n")
print(np.mean(series), np.sum(series), np.dot(series, series), series @ np.ones(5), np.ones(5) @ series)
print(np.isnan(frame["bonus"]).sum(), pd.isna(np.array([1.0, np.nan]) * 2), series.isin(np.arange(2) * 1.0).tolist())

grid = pd.DataFrame(np.arange(12.0).reshape(4, 3) / 2, columns=list("abc"))
print(grid - np.array([1, 2, 3]), grid.T @ np.ones((4, 2)), np.abs(grid - 3), np.sum(grid, axis=0), sep="\n")
print(grid.where(np.eye(4, 3) > 0, -1), pd.DataFrame(np.arange(6).reshape(2, 3).T), sep="\n")
grid[["d", "e"]] = np.arange(8).reshape(4, 2) * 2
grid.iloc[0] = np.zeros(5)
print(grid, np.array(grid).shape, np.asarray(grid["a"]) * 2, isinstance(grid.values, np.ndarray))
print(pd.DataFrame([np.arange(3), np.arange(3) * 2]), pd.concat([pd.Series(row) for row in np.eye(2)]), sep="\n")

print(pd.cut(price, np.linspace(0, 60, 4)).value_counts())
print(pd.crosstab(units % 2, units > 2), pd.unique(units), pd.Categorical(units).codes, sep="\n")
print(pd.to_datetime(np.arange(3) * 86400, unit="s"), pd.MultiIndex.from_arrays([units[:2], units[2:4]]), sep="\n")
text = frame.round(3).to_csv(index=False)
print(text, np.sum(pd.read_csv(io.StringIO(text), dtype={"units": np.int16})["units"].values * units))

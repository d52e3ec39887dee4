import sklearn
from common import cp, rng, same
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

labels = rng.integers(3, size=60)
features = rng.normal(size=(60, 5)) + labels[:, None] * [1, 0, -1, 2, 0]
targets = features @ rng.normal(size=5) + rng.normal(size=60)


def agree(model, y, *methods):
    wanted = sklearn.clone(model).fit(features, y)
    with sklearn.config_context(array_api_dispatch=True):
        model.fit(cp.asarray(features), cp.asarray(y))
        results = [getattr(model, method)(cp.asarray(features)) for method in methods]
        score = model.score(cp.asarray(features), cp.asarray(y))
    for method, result in zip(methods, results):
        same(result, getattr(wanted, method)(features))
    assert abs(score - wanted.score(features, y)) < 1e-7


for solver in "full", "covariance_eigh":
    agree(PCA(2, svd_solver=solver), targets, "transform")
agree(PCA(2, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0), targets, "transform")
agree(Ridge(solver="svd"), targets, "predict")
agree(LinearDiscriminantAnalysis(), labels, "predict", "predict_proba")
agree(make_pipeline(StandardScaler(), MinMaxScaler(), Ridge(solver="svd")), targets, "predict")
with sklearn.config_context(array_api_dispatch=True):
    assert accuracy_score(cp.asarray([0, 1, 2, 2]), cp.asarray([0, 1, 1, 2])) == 0.75

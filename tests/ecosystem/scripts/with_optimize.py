"""SciPy's solvers call back into functions written with NumPy."""

import numpy as np
from scipy import integrate, interpolate, optimize


def show(label, values):
    print(label, np.round(values, 3) + 0.0)  # Adding zero turns -0.0 into 0.0.


def decay(t, height, rate, floor):
    return height * np.exp(-rate * t) + floor


def valley(p):
    return np.sum(10 * (p[1:] - p[:-1] ** 2) ** 2 + (1 - p[:-1]) ** 2)


def valley_gradient(p):
    gradient = np.zeros_like(p)
    gradient[:-1] = -40 * p[:-1] * (p[1:] - p[:-1] ** 2) - 2 * (1 - p[:-1])
    gradient[1:] += 20 * (p[1:] - p[:-1] ** 2)
    return gradient


t = np.linspace(0, 4, 40)
measured = decay(t, 2.5, 1.3, 0.5) + 0.05 * np.random.default_rng(3).normal(size=t.size)
best, covariance = optimize.curve_fit(decay, t, measured, p0=np.ones(3), sigma=np.full(40, 0.05))
show("curve_fit", best)
show("errors", np.sqrt(np.diag(covariance)))
show("bounded", optimize.curve_fit(decay, t, measured, bounds=(np.zeros(3), np.array([3, 1, 1])))[0])
show("least_squares", optimize.least_squares(lambda p: decay(t, *p) - measured, np.ones(3), loss="soft_l1").x)
show("leastsq", optimize.leastsq(lambda p: decay(t, *p) - measured, np.ones(3))[0])

start = np.array([-1.0, 0.5, 1.0]) / 2
for method in ("BFGS", "L-BFGS-B", "CG", "SLSQP", "TNC", "Newton-CG"):
    path = []
    found = optimize.minimize(
        valley, start, jac=valley_gradient, method=method, tol=1e-9, callback=lambda p, to=path: to.append(np.copy(p))
    )
    show(method, np.array([path[-1], found.x]))
show("Nelder-Mead", optimize.minimize(valley, start, method="Nelder-Mead", tol=1e-6).x)
on_sphere = {"type": "eq", "fun": lambda p: np.dot(p, p) - 1, "jac": lambda p: 2 * np.array(p)}
show("constrained", optimize.minimize(valley, np.ones(3), constraints=on_sphere, tol=1e-10).x)
show("start", start)

show("brentq", optimize.brentq(lambda x: np.cos(x) - x, 0, 1))
show("scalar", optimize.minimize_scalar(lambda a: np.mean((measured - a) ** 2)).x)
show("fsolve", optimize.fsolve(lambda p: np.array([p[0] ** 2 + p[1] - 3, np.sin(p[0]) - p[1]]), np.ones(2)))
show("newton", optimize.newton(lambda x: x**2 - np.arange(1, 4), np.ones(3)))
show("linprog", optimize.linprog(-np.array([1, 2]), A_ub=np.array([[1, 1], [1, 3]]), b_ub=np.array([2, 3]) * 2).x)
cost = np.abs(np.arange(4)[:, None] - np.array([2, 0, 3, 1]) * 1.1)
rows, columns = optimize.linear_sum_assignment(cost)
show(columns, cost[rows, columns].sum())

orbit = integrate.solve_ivp(lambda _, y: np.array([y[1], -np.sin(y[0])]), (0, 4), np.array([1.0, 0]), t_eval=t[::13])
show("solve_ivp", orbit.y)
show("odeint", integrate.odeint(lambda y, _: -np.arange(1, 3) * y, np.ones(2), t[:3]))
show("quad", integrate.quad(lambda x: np.exp(-(x**2)), -np.inf, np.inf)[0])
show("spline", interpolate.CubicSpline(t, measured)(np.array([0.5, 1.5]) * 2))

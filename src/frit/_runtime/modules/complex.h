/* Complex numbers, with the interface of std::complex. It stands in for <cupy/complex.cuh>. */

namespace thrust {

template <class T> class complex {
    T x, y;

public:
    typedef T value_type;

    complex() = default;
    __device__ complex(T real, T imag = 0) : x(real), y(imag) {}
    template <class U> __device__ complex(const complex<U>& z) : x(z.real()), y(z.imag()) {}
    __device__ T real() const { return x; }
    __device__ T imag() const { return y; }
    __device__ void real(T value) { x = value; }
    __device__ void imag(T value) { y = value; }

    typedef const complex& Z;
    __device__ complex& operator+=(Z z) { return *this = *this + z; }
    __device__ complex& operator-=(Z z) { return *this = *this - z; }
    __device__ complex& operator*=(Z z) { return *this = *this * z; }
    __device__ complex& operator/=(Z z) { return *this = *this / z; }

    /* Friends are no templates, so a real number converts to either operand. */
    __device__ friend complex operator+(Z z) { return z; }
    __device__ friend complex operator-(Z z) { return {-z.x, -z.y}; }
    __device__ friend complex operator+(Z z, Z w) { return {z.x + w.x, z.y + w.y}; }
    __device__ friend complex operator-(Z z, Z w) { return {z.x - w.x, z.y - w.y}; }
    __device__ friend complex operator*(Z z, Z w) { return {z.x * w.x - z.y * w.y, z.x * w.y + z.y * w.x}; }
    __device__ friend complex operator*(Z z, T factor) { return {z.x * factor, z.y * factor}; }
    __device__ friend complex operator*(T factor, Z z) { return z * factor; }
    __device__ friend complex operator/(Z z, T divisor) { return {z.x / divisor, z.y / divisor}; }
    __device__ friend complex operator/(Z z, Z w) {
        T scale = fabs(w.x) + fabs(w.y);
        complex unit = w / scale;
        return z / scale * complex(unit.x, -unit.y) / (unit.x * unit.x + unit.y * unit.y);
    }
    __device__ friend bool operator==(Z z, Z w) { return z.x == w.x && z.y == w.y; }
    __device__ friend bool operator!=(Z z, Z w) { return !(z == w); }
};

#define FRIT_OF_COMPLEX(RESULT, NAME) template <class T> __device__ RESULT NAME(const complex<T>& z)
FRIT_OF_COMPLEX(T, real) { return z.real(); }
FRIT_OF_COMPLEX(T, imag) { return z.imag(); }
FRIT_OF_COMPLEX(T, abs) { return ::hypot(z.real(), z.imag()); }
FRIT_OF_COMPLEX(T, arg) { return ::atan2(z.imag(), z.real()); }
FRIT_OF_COMPLEX(T, norm) { return z.real() * z.real() + z.imag() * z.imag(); }
FRIT_OF_COMPLEX(bool, isnan) { return z != z; }
FRIT_OF_COMPLEX(complex<T>, conj) { return {z.real(), -z.imag()}; }
template <class T> __device__ complex<T> polar(T size, T angle) { return {size * ::cos(angle), size * ::sin(angle)}; }
FRIT_OF_COMPLEX(complex<T>, exp) { return polar<T>(::exp(z.real()), z.imag()); }
FRIT_OF_COMPLEX(complex<T>, log) { return {::log(abs(z)), arg(z)}; }
FRIT_OF_COMPLEX(complex<T>, sqrt) {
    T larger = ::sqrt((abs(z) + ::fabs(z.real())) / 2), smaller = larger ? ::fabs(z.imag()) / (2 * larger) : 0;
    return {z.real() < 0 ? smaller : larger, ::copysign(z.real() < 0 ? larger : smaller, z.imag())};
}
FRIT_OF_COMPLEX(complex<T>, sin) { return {::sin(z.real()) * ::cosh(z.imag()), ::cos(z.real()) * ::sinh(z.imag())}; }
FRIT_OF_COMPLEX(complex<T>, cos) { return {::cos(z.real()) * ::cosh(z.imag()), -::sin(z.real()) * ::sinh(z.imag())}; }
FRIT_OF_COMPLEX(complex<T>, tan) { return sin(z) / cos(z); }
FRIT_OF_COMPLEX(complex<T>, sinh) { return {::sinh(z.real()) * ::cos(z.imag()), ::cosh(z.real()) * ::sin(z.imag())}; }
FRIT_OF_COMPLEX(complex<T>, cosh) { return {::cosh(z.real()) * ::cos(z.imag()), ::sinh(z.real()) * ::sin(z.imag())}; }
FRIT_OF_COMPLEX(complex<T>, tanh) { return sinh(z) / cosh(z); }
template <class T, class U> __device__ complex<T> pow(const complex<T>& z, const U& exponent) {
    return z == T(0) ? complex<T>(exponent == U(0)) : exp(log(z) * complex<T>(exponent));
}

}

using thrust::complex;
using thrust::polar;

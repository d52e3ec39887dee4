/* What the text of an elementwise or a reduction kernel sees of its arrays. */

#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif

#ifdef __CUDA_ARCH__
/* CUDA has only the unsigned one. As a template, it gives way to one in the user's preamble. */
template <class = void> __device__ long long atomicAdd(long long* pointer, long long value) {
    return atomicAdd((unsigned long long*)pointer, (unsigned long long)value);
}
#endif

/* Turns a count through a shape, in C order, into coordinates. */
template <int Rank> struct CIndexer {
    static constexpr int ndim = Rank;
    typedef ptrdiff_t Coordinates[Rank ? Rank : 1];
    ptrdiff_t size_;
    Coordinates shape_, index_;

    __device__ ptrdiff_t size() const { return size_; }
    __device__ const Coordinates& get() const { return index_; }
    __device__ void set(ptrdiff_t count) { size_ >> 32 ? spread((size_t)count) : spread((unsigned)count); }

    template <class Count> __device__ void spread(Count count) {
#pragma unroll
        for (int axis = Rank - 1; axis > 0; axis--) {
            index_[axis] = count % (Count)shape_[axis];
            count /= (Count)shape_[axis];
        }
        index_[0] = count;
    }
};

/* An integer subscript counts in C order. Strides count bytes. */
template <class T, int Rank, bool IsContiguous = false> struct CArray {
    static constexpr int ndim = Rank;
    T* data_;
    ptrdiff_t size_, shape_[Rank ? Rank : 1], strides_[Rank ? Rank : 1];

    __device__ ptrdiff_t size() const { return size_; }
    __device__ const ptrdiff_t* shape() const { return shape_; }
    __device__ const ptrdiff_t* strides() const { return strides_; }
    __device__ T* data() const { return data_; }

    template <class Integer, int Count> __device__ T& operator[](const Integer (&index)[Count]) const {
        static_assert(Count == Rank || !Rank, "expected a coordinate for each axis");
        ptrdiff_t offset = 0;
#pragma unroll
        for (int axis = 0; axis < Rank; axis++) offset += index[axis] * strides_[axis];
        return *(T*)((const char*)data_ + offset);
    }

    __device__ T& operator[](ptrdiff_t count) const {
        if (IsContiguous) return data_[count];
        ptrdiff_t offset = 0;
#pragma unroll
        for (int axis = Rank - 1; axis > 0; axis--) {
            offset += count % shape_[axis] * strides_[axis];
            count /= shape_[axis];
        }
        return *(T*)((const char*)data_ + offset + count * strides_[0]);
    }
};

/* What a simulated kernel sees of the simulator. This text goes before both simulator.c and prelude.h. */

struct FritIndex {
    unsigned x;
};

struct FritSimulator {
    struct FritIndex thread, block;
    unsigned char* shared;
    void (*barrier)(int line);
    unsigned (*shuffle)(unsigned mask, unsigned value, int source_lane);
    void (*check_global)(const void* pointer, unsigned long size, unsigned long alignment);
    void (*check_shared)(const void* pointer, unsigned long size, unsigned long alignment);
};

/* Runs one thread of a kernel. */
typedef void (*FritEntry)(struct FritSimulator* simulator, const void* arguments);

/* Authenticated encryption with the key of a run: ChaCha20-Poly1305 from libsodium. The nonce is a
 * stream and a counter. Each stream has one writer, so no nonce is used twice. */
#ifndef EBB_BACKENDS_LIVE_CIPHER_H
#define EBB_BACKENDS_LIVE_CIPHER_H

#include <stddef.h>
#include <stdint.h>

constexpr size_t EBB_TAG_BYTES = 16;
constexpr uint32_t EBB_MAX_PROCESSES = 4096;
constexpr uint32_t EBB_MAX_SOCKETS_PER_PROCESS = 16;

struct ebb_run_key {
    unsigned char bytes[32];
};

enum ebb_stream_type : uint32_t {
    EBB_STREAM_DATAGRAMS, /* from a worker to an endpoint */
    EBB_STREAM_REPORTS,   /* from a worker to the coordinator */
    EBB_STREAM_COMMANDS,  /* from the coordinator to a worker */
};

/* `endpoint` is 0 unless the type is EBB_STREAM_DATAGRAMS. */
static inline uint32_t ebb_make_stream(enum ebb_stream_type type, uint32_t endpoint,
                                       uint32_t worker_index) {
    const uint32_t max_endpoints = EBB_MAX_PROCESSES * EBB_MAX_SOCKETS_PER_PROCESS;
    return (type * max_endpoints + endpoint) * EBB_MAX_PROCESSES + worker_index;
}

static inline uint32_t ebb_get_stream_worker(uint32_t stream) {
    return stream % EBB_MAX_PROCESSES;
}

/* Call one of these before the two below. The first generates a key. */
[[nodiscard]] bool ebb_generate_run_key(struct ebb_run_key *key);
[[nodiscard]] bool ebb_init_cipher(void);

/* Encrypts `size` bytes in place, and writes EBB_TAG_BYTES after them. */
void ebb_seal_bytes(const struct ebb_run_key *key, uint32_t stream, uint64_t counter, void *data,
                    size_t size);

/* The inverse. Returns false unless the tag after the `size` bytes is authentic. */
[[nodiscard]] bool ebb_unseal_bytes(const struct ebb_run_key *key, uint32_t stream,
                                    uint64_t counter, void *data, size_t size);

#endif

#include "backends/live/cipher.h"

#include <sodium.h>

struct [[gnu::packed]] nonce {
    uint32_t stream;
    uint64_t counter;
};

static_assert(sizeof(struct nonce) == crypto_aead_chacha20poly1305_ietf_NPUBBYTES);
static_assert(sizeof(struct ebb_run_key) == crypto_aead_chacha20poly1305_ietf_KEYBYTES);
static_assert(EBB_TAG_BYTES == crypto_aead_chacha20poly1305_ietf_ABYTES);

bool ebb_init_cipher(void) {
    return sodium_init() >= 0;
}

bool ebb_generate_run_key(struct ebb_run_key *key) {
    if (!ebb_init_cipher()) {
        return false;
    }
    crypto_aead_chacha20poly1305_ietf_keygen(key->bytes);
    return true;
}

void ebb_seal_bytes(const struct ebb_run_key *key, uint32_t stream, uint64_t counter, void *data,
                    size_t size) {
    const struct nonce nonce = {stream, counter};
    crypto_aead_chacha20poly1305_ietf_encrypt(data, NULL, data, size, NULL, 0, NULL,
                                              (const unsigned char *)&nonce, key->bytes);
}

bool ebb_unseal_bytes(const struct ebb_run_key *key, uint32_t stream, uint64_t counter, void *data,
                      size_t size) {
    const struct nonce nonce = {stream, counter};
    return crypto_aead_chacha20poly1305_ietf_decrypt(data, NULL, NULL, data, size + EBB_TAG_BYTES,
                                                     NULL, 0, (const unsigned char *)&nonce,
                                                     key->bytes) == 0;
}

#include "backends/live/control.h"

#include <stdlib.h>
#include <string.h>

constexpr size_t FLUSH_THRESHOLD_BYTES = 1 << 20;
constexpr size_t READ_BUFFER_BYTES = 1 << 16;
/* The idle time after which TCP probes whether the peer's machine still answers. */
constexpr unsigned KEEPALIVE_SECONDS = 30;

static void allocate_buffer(uv_handle_t *, size_t, uv_buf_t *buffer) {
    size_t capacity = 0;
    *buffer = uv_buf_init(ebb_grow(NULL, NULL, &capacity, READ_BUFFER_BYTES, 1), READ_BUFFER_BYTES);
}

static void handle_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer) {
    struct ebb_control *control = (struct ebb_control *)socket;
    if (size < 0 || !ebb_read_frames(&control->reader, buffer->base, (size_t)size,
                                     control->handle_entry, control->context)) {
        ebb_close_control(control);
        control->handle_end(control->context, size >= 0);
    }
    free(buffer->base);
}

void ebb_start_control(struct ebb_control *control) {
    uv_tcp_nodelay(&control->socket, 1);
    uv_tcp_keepalive(&control->socket, 1, KEEPALIVE_SECONDS);
    uv_read_start((uv_stream_t *)&control->socket, allocate_buffer, handle_read);
}

/* A failed write needs no handling, because the next read reports the broken connection. */
static void free_write(uv_write_t *request, int) {
    free(request->data);
    free(request);
}

void ebb_flush_control(struct ebb_control *control) {
    if (control->writer.frame.count == 0) {
        return;
    }
    const ebb_bytes frame = ebb_finish_frame(&control->writer);
    uv_write_t *request = EBB_NEW(NULL, uv_write_t, 1);
    request->data = frame.items;
    const uv_buf_t buffer = uv_buf_init((char *)frame.items, (unsigned)frame.count);
    if (uv_write(request, (uv_stream_t *)&control->socket, &buffer, 1, free_write) != 0) {
        free_write(request, 0);
    }
}

void *ebb_add_control_entry(struct ebb_control *control, uint32_t type, size_t size) {
    if (control->writer.frame.count > FLUSH_THRESHOLD_BYTES) {
        ebb_flush_control(control);
    }
    return ebb_add_frame_entry(&control->writer, type, size);
}

void ebb_send_control_entry(struct ebb_control *control, uint32_t type, const void *data,
                            size_t size) {
    memcpy(ebb_add_control_entry(control, type, size), data, size);
    ebb_flush_control(control);
}

static void free_buffers(uv_handle_t *socket) {
    const struct ebb_control *control = (struct ebb_control *)socket;
    free(control->reader.input.items);
    free(control->writer.frame.items);
}

void ebb_close_control(struct ebb_control *control) {
    if (!uv_is_closing((uv_handle_t *)&control->socket)) {
        uv_close((uv_handle_t *)&control->socket, free_buffers);
    }
}

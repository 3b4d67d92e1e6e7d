/*
 * The server's CUDA streams.  A process gets at most 32 of the card's hardware queues, and work
 * waits behind that of any stream that shares its queue.  So there are fewer streams than that
 * however many clients there are, and urgent work has streams of its own, whose blocks the card
 * starts first.
 */
#ifndef GS_STREAMS_CUH
#define GS_STREAMS_CUH

#include <cuda_runtime.h>

namespace gpustr
{

/* Asks for the queues.  Must come before any call to CUDA. */
void request_queues();

cudaError_t create_streams();

/* The least busy stream of its kind, for one call.  Another thread may be using it too. */
class BorrowedStream
{
public:
    explicit BorrowedStream(bool is_urgent);
    ~BorrowedStream();
    BorrowedStream(const BorrowedStream &) = delete;
    BorrowedStream &operator=(const BorrowedStream &) = delete;

    cudaStream_t get() const;

private:
    int number_;
};

} // namespace gpustr

#endif

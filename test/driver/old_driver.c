/* Stands in for the libcuda.so.1 of a driver that is older than any toolkit that builds gpustr. */

__attribute__((visibility("default"))) int cuDriverGetVersion(int *version);

int
cuDriverGetVersion(int *version)
{
    *version = 11040; /* CUDA 11.4 */
    return 0;
}

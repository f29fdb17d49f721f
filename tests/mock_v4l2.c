/* A USB camera for tests, as a library to preload under OpenCV. It hides any real one.
 *
 * Files in the folder $MOCK_V4L2 control it:
 *   video<N>    The device is plugged in. The file also backs its buffers.
 *   <W>x<H>.jpg The picture that it sends at that size.
 *   next        Sent once in place of the picture, and then deleted.
 *   busy, denied, no-mjpg
 *   mode        Written when streaming starts, as "MJPG 1280x720 60".
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define IN_FOLDER(name) in_folder((char[PATH_MAX]){0}, name)
#define BUFFER_BYTES (2 << 20)
#define MAX_BUFFERS 4

struct mode {
    unsigned format, width, height, rates[4];
};

/* As on a real USB 2 camera, raw frames are slow at the larger size. */
static const struct mode MODES[] = {
    {V4L2_PIX_FMT_YUYV, 640, 480, {30, 15}},
    {V4L2_PIX_FMT_YUYV, 1280, 720, {10}},
    {V4L2_PIX_FMT_MJPEG, 640, 480, {120, 60, 30, 15}},
    {V4L2_PIX_FMT_MJPEG, 1280, 720, {60, 30, 15, 10}},
};

static const struct mode *mode = MODES;
static unsigned rate = 30, buffers, queued, streaming;
static int owner = -1; /* The descriptor that holds the buffers. */

static const char *in_folder(char *path, const char *name) {
    snprintf(path, PATH_MAX, "%s/%s", getenv("MOCK_V4L2"), name);
    return path;
}

static int flag(const char *name) { return REAL(access)(IN_FOLDER(name), F_OK) == 0; }

static int fail(int error) {
    errno = error;
    return -1;
}

static int is_device_path(const char *path) { return strncmp(path, "/dev/video", 10) == 0; }

static int is_device(int fd) {
    char link[32], target[PATH_MAX] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const char *prefix = IN_FOLDER("video");
    return readlink(link, target, sizeof target - 1) > 0 && strncmp(target, prefix, strlen(prefix)) == 0;
}

static int is_unplugged(int fd) {
    struct stat status;
    return fstat(fd, &status) || status.st_nlink == 0;
}

static int distance(unsigned a, unsigned b) { return abs((int)a - (int)b); }

static void describe_format(struct v4l2_pix_format *format) {
    *format = (struct v4l2_pix_format){
        .width = mode->width, .height = mode->height, .pixelformat = mode->format,
        .field = V4L2_FIELD_NONE, .bytesperline = 2 * mode->width, .sizeimage = BUFFER_BYTES};
}

/* Like the kernel's UVC driver, it takes the nearest size, and falls back on its first format. */
static void set_format(struct v4l2_pix_format *format) {
    int mjpg = format->pixelformat == V4L2_PIX_FMT_MJPEG && !flag("no-mjpg");
    mode = MODES + 2 * mjpg;
    mode += distance(mode[1].width, format->width) < distance(mode[0].width, format->width);
    rate = mode->rates[0];
    describe_format(format);
}

static void set_rate(unsigned wanted) {
    for (int i = 0; i < 4 && mode->rates[i]; i++)
        if (distance(mode->rates[i], wanted) < distance(rate, wanted)) rate = mode->rates[i];
}

static void describe_buffer(struct v4l2_buffer *buffer) {
    buffer->length = BUFFER_BYTES;
    buffer->m.offset = buffer->index * BUFFER_BYTES;
}

static int fill_buffer(int fd, struct v4l2_buffer *buffer) {
    static char content[BUFFER_BYTES];
    ssize_t size = 2 * mode->width * mode->height;
    if (mode->format == V4L2_PIX_FMT_MJPEG) {
        char picture[32];
        snprintf(picture, sizeof picture, "%ux%u.jpg", mode->width, mode->height);
        int once = flag("next"), file = open(IN_FOLDER(once ? "next" : picture), O_RDONLY);
        size = read(file, content, sizeof content);
        close(file);
        if (once) unlink(IN_FOLDER("next"));
    } else {
        memset(content, 128, size);
    }
    buffer->bytesused = size;
    return pwrite(fd, content, size, buffer->m.offset) == size ? 0 : fail(EIO);
}

static int dequeue(int fd, struct v4l2_buffer *buffer) {
    if (!streaming || !queued) return fail(EINVAL);
    usleep(1000000 / rate);
    buffer->index = __builtin_ctz(queued);
    queued &= ~(1u << buffer->index);
    describe_buffer(buffer);
    return fill_buffer(fd, buffer);
}

static int start_streaming(void) {
    FILE *file = fopen(IN_FOLDER("mode"), "w");
    fprintf(file, "%.4s %ux%u %u", (const char *)&mode->format, mode->width, mode->height, rate);
    streaming = 1;
    return fclose(file);
}

static int answer(int fd, unsigned request, void *argument) {
    struct v4l2_capability *capability = argument;
    struct v4l2_format *format = argument;
    struct v4l2_fract *interval = &((struct v4l2_streamparm *)argument)->parm.capture.timeperframe;
    struct v4l2_requestbuffers *wanted = argument;
    struct v4l2_buffer *buffer = argument;

    if (is_unplugged(fd)) return fail(ENODEV);
    switch (request) {
    case VIDIOC_QUERYCAP:
        capability->capabilities = capability->device_caps = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_G_FMT:
        describe_format(&format->fmt.pix);
        return 0;
    case VIDIOC_S_FMT:
        if (flag("busy") || (owner >= 0 && owner != fd)) return fail(EBUSY);
        set_format(&format->fmt.pix);
        return 0;
    case VIDIOC_S_PARM:
        if (streaming) return fail(EBUSY);
        set_rate(interval->denominator / interval->numerator);
        /* fall through */
    case VIDIOC_G_PARM:
        *interval = (struct v4l2_fract){1, rate};
        return 0;
    case VIDIOC_REQBUFS:
        buffers = wanted->count = wanted->count < MAX_BUFFERS ? wanted->count : MAX_BUFFERS;
        owner = buffers ? fd : -1;
        return ftruncate(fd, MAX_BUFFERS * BUFFER_BYTES);
    case VIDIOC_QUERYBUF:
        describe_buffer(buffer);
        return 0;
    case VIDIOC_QBUF:
        if (buffer->index >= buffers || queued >> buffer->index & 1) return fail(EINVAL);
        queued |= 1u << buffer->index;
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(fd, buffer);
    case VIDIOC_STREAMON:
        return start_streaming();
    case VIDIOC_STREAMOFF:
        return streaming = queued = 0;
    default:
        return fail(ENOTTY);
    }
}

/* The functions of the C library that are replaced. */

int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return is_device(fd) ? answer(fd, request, argument) : REAL(ioctl)(fd, request, argument);
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int permissions = va_arg(rest, int);
    va_end(rest);
    if (!is_device_path(path)) return REAL(open)(path, flags, permissions);
    return flag("denied") ? fail(EACCES) : REAL(open)(IN_FOLDER(path + strlen("/dev/")), flags);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

int close(int fd) {
    if (fd == owner) owner = -1, buffers = queued = streaming = 0;
    return REAL(close)(fd);
}

int access(const char *path, int kind) {
    if (!is_device_path(path)) return REAL(access)(path, kind);
    return flag("denied") ? fail(EACCES) : REAL(access)(IN_FOLDER(path + strlen("/dev/")), kind);
}

DIR *opendir(const char *path) { return REAL(opendir)(strcmp(path, "/dev") ? path : IN_FOLDER("")); }

/* SPDX-License-Identifier: MIT */
/* An event loop that serves many requests at once, each in a coroutine. A request is a job: it is
 * left while it waits for its socket, so it counts none of the others' work. One is slow. */
#include <algorithm>
#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <poll.h>
#include <string>
#include <sys/socket.h>
#include <unistd.h>
#include <vector>

#include <peakprof.h>

namespace
{

struct task {
    struct promise_type {
        static task get_return_object()
        {
            return {};
        }
        static std::suspend_never initial_suspend()
        {
            return {};
        }
        static std::suspend_never final_suspend() noexcept
        {
            return {};
        }
        static void return_void()
        {
        }
        static void unhandled_exception()
        {
            std::abort();
        }
    };
};

std::vector<pollfd> sockets;
std::vector<std::coroutine_handle<>> waiting;

/* The only place that suspends, and so the only one that leaves and enters. */
class readable
{
    int socket;
    const peakprof::job &job;

  public:
    readable(int descriptor, const peakprof::job &request) : socket(descriptor), job(request)
    {
    }
    static bool await_ready()
    {
        return false;
    }
    void await_suspend(std::coroutine_handle<> coroutine) const
    {
        job.leave();
        sockets.push_back({socket, POLLIN, 0});
        waiting.push_back(coroutine);
    }
    void await_resume() const
    {
        job.enter();
    }
};

std::vector<int> distinct(const std::vector<int> &items)
{
    std::vector<int> result;
    for (int item : items)
        if (std::find(result.begin(), result.end(), item) == result.end())
            result.push_back(item);
    return result;
}

void reply(int socket, const std::vector<int> &items)
{
    PEAKPROF_SCOPE("reply");
    std::string text = std::to_string(distinct(items).size());
    send(socket, text.data(), text.size(), MSG_NOSIGNAL);
}

task serve(int socket, int id)
{
    peakprof::job job("request");
    peakprof_tag_int("id", id);
    std::vector<int> items;
    for (;;) {
        co_await readable{socket, job};
        PEAKPROF_SCOPE("read");
        int buffer[256];
        ssize_t size = read(socket, buffer, sizeof(buffer));
        if (size <= 0)
            break;
        items.insert(items.end(), buffer, buffer + static_cast<size_t>(size) / sizeof(int));
    }
    peakprof_tag_int("items", static_cast<int64_t>(items.size()));
    reply(socket, items);
    close(socket);
}

void run_until_idle()
{
    while (!sockets.empty() && poll(sockets.data(), sockets.size(), -1) >= 0) {
        std::vector<pollfd> polled;
        std::vector<std::coroutine_handle<>> coroutines;
        polled.swap(sockets);
        coroutines.swap(waiting);
        for (size_t i = 0; i < polled.size(); i++) {
            if (polled[i].revents) {
                coroutines[i].resume();
            } else {
                sockets.push_back(polled[i]);
                waiting.push_back(coroutines[i]);
            }
        }
    }
}

/* Plays the client, and returns the server's end. */
int connect_and_send(int count)
{
    int ends[2];
    std::vector<int> items(static_cast<size_t>(count));
    std::generate(items.begin(), items.end(), [next = 0]() mutable { return next++; });
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 ||
        write(ends[0], items.data(), items.size() * sizeof(int)) < 0) {
        std::perror("server");
        std::exit(1);
    }
    close(ends[0]);
    return ends[1];
}

} // namespace

int main()
{
    for (int id = 0; id < 400; id++) {
        serve(connect_and_send(id == 137 ? 5000 : 50 + id % 7), id);
        if (id % 20 == 19)
            run_until_idle();
    }
}

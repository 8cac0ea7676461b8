package dev.snowmelt.exactlyonce;

import com.google.common.reflect.Reflection;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Shows what is passed to a service's interface. */
final class Watched {
  /** Is given each argument of each call, in the calling thread; of a list, each element. */
  interface Listener {
    void see(String method, Object argument);
  }

  private Watched() {}

  /** {@code after} is told only of the calls that return. */
  static <T> T of(Class<T> type, T real, Listener before, Listener after) {
    return Reflection.newProxy(
        type,
        (proxy, method, arguments) -> {
          List<Object> passed =
              Stream.ofNullable(arguments)
                  .flatMap(Arrays::stream)
                  .<Object>flatMap(
                      one -> one instanceof List<?> list ? list.stream() : Stream.ofNullable(one))
                  .toList();
          passed.forEach(argument -> before.see(method.getName(), argument));
          Object result;
          try {
            result = method.invoke(real, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
          passed.forEach(argument -> after.see(method.getName(), argument));
          return result;
        });
  }
}

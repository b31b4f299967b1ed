# Charts, in base graphics.

# These stay distinct for colour-blind readers.
line_colours <- function(count) {
  colours <- grDevices::palette.colors(palette = "Okabe-Ito")
  rep_len(colours[c(6:7, 4L, 2:3, 8L)], count)
}

# Draws with the caller's graphical arguments in the place of ours.
draw <- function(painter, ours, ...) {
  do.call(painter, utils::modifyList(ours, list(...)))
}

draw_curves <- function(x, curves, ours, ...) {
  style <- list(col = line_colours(ncol(curves)), lty = 1L, lwd = 2)
  style <- utils::modifyList(style, list(...))[names(style)]
  type <- if (length(x) > 1L) "l" else "p"
  lines <- list(x = x, y = curves, type = type, pch = 16L)
  if (ncol(curves) > 1L) {
    # Room for the legend.
    span <- range(curves, finite = TRUE)
    lines$ylim <- span + c(0, 0.08 * diff(span))
  }
  draw(graphics::matplot, c(lines, style, ours), ...)
  if (ncol(curves) > 1L) {
    key <- list("top", legend = colnames(curves), bty = "n", horiz = TRUE)
    do.call(graphics::legend, c(key, style, cex = 0.8, seg.len = 1))
  }
}

# Makes the left margin fit the labels, and returns them cut to what fits.
fit_labels <- function(labels) {
  long <- nchar(labels) > 28L
  labels[long] <- paste0(substr(labels[long], 1L, 25L), "...")
  margins <- graphics::par("mai")
  width <- max(graphics::strwidth(labels, "inches")) + 0.3
  margins[2L] <- min(width, 0.55 * graphics::par("fin")[1L])
  graphics::par(mai = margins)
  labels
}

plot_loss <- function(model, ...) {
  curves <- loss_curves(model)
  # The out-of-bag loss is a noisy stand-in for the validation loss.
  if (!is.null(curves$validation)) {
    curves[["out-of-bag"]] <- NULL
  }
  curves <- do.call(cbind, curves)
  if (is.null(curves)) {
    refuse("argument", "the model has no record of its losses")
  }
  ours <- list(main = "Loss by stage", xlab = "Stage", ylab = model$loss)
  draw_curves(seq_len(nrow(curves)), curves, ours, ...)
}

plot_importance <- function(model, top, ...) {
  table <- utils::head(gboost_importance(model), whole_number(top, "top"))
  margins <- graphics::par("mar")
  on.exit(graphics::par(mar = margins))
  main <- "Importance"
  if (nrow(table) < model$n_features) {
    main <- sprintf("Importance: top %d of %d", nrow(table), model$n_features)
  }
  ours <- list(
    height = rev(table$gain), names.arg = fit_labels(rev(table$feature)),
    horiz = TRUE, las = 1L, col = line_colours(1L), border = NA, main = main,
    xlab = "Share of gain", xlim = range(pretty(c(0, table$gain, 0.01)))
  )
  draw(graphics::barplot, ours, ...)
}

plot.gboost <- function(x, which = c("loss", "importance"), top = 15L, ...) {
  if (missing(which) && !length(loss_curves(x))) {
    which <- "importance"
  }
  which <- vapply(which, choice, "", "which", c("loss", "importance"))
  if (length(which) > 1L && all(graphics::par("mfrow") == 1L)) {
    before <- graphics::par(mfrow = c(1L, length(which)))
    on.exit(graphics::par(before))
  }
  for (chart in which) {
    if (chart == "loss") plot_loss(x, ...) else plot_importance(x, top, ...)
  }
  invisible(x)
}

plot_levels <- function(levels, means, ours, ...) {
  dots <- list(
    x = if (ncol(means) == 1L) means[, 1L] else means,
    labels = as.character(levels), pch = 16L, color = line_colours(1L),
    xlab = ours$ylab, main = paste("Partial dependence on", ours$xlab)
  )
  draw(graphics::dotchart, dots, ...)
}

plot_surface <- function(axes, means, ...) {
  heights <- tapply(means[, 1L], axes, `[`, 1L)
  at <- lapply(axes, function(axis) sort(unique(as.double(axis))))
  ours <- list(
    x = at[[1L]], y = at[[2L]], z = heights, col = grDevices::hcl.colors(64L),
    xlab = names(axes)[1L], ylab = names(axes)[2L], axes = FALSE,
    main = sprintf(
      "Partial dependence: %s\nfrom %.3g (dark) to %.3g (light)",
      colnames(means)[1L], min(means[, 1L]), max(means[, 1L])
    )
  )
  draw(graphics::image, ours, ...)
  for (side in 1:2) {
    if (is.factor(axes[[side]])) {
      graphics::axis(side, at[[side]], levels(axes[[side]])[at[[side]]])
    } else {
      graphics::Axis(axes[[side]], side = side)
    }
  }
}

plot.gboost_dependence <- function(x, output = NULL, ...) {
  features <- seq_len(attr(x, "n_features"))
  axes <- lapply(as.list(x)[features], function(axis) {
    if (is_text(axis)) as_classes(axis) else axis
  })
  for (i in which(vapply(axes, inherits, NA, "difftime"))) {
    names(axes)[i] <- sprintf("%s (%s)", names(axes)[i], units(axes[[i]]))
    axes[[i]] <- as.double(axes[[i]])
  }
  means <- do.call(cbind, as.list(x)[-features])
  # Of two probabilities, the first only mirrors the second.
  is_mirrored <- ncol(means) == 2L && attr(x, "type") == "probability"
  output <- output %||% if (is_mirrored) 2L else TRUE
  means <- means[, output, drop = FALSE]
  ours <- list(
    main = "Partial dependence", xlab = names(axes)[1L], ylab = attr(x, "type")
  )
  if (ncol(means) == 1L && colnames(means) != ours$ylab) {
    ours$ylab <- paste(ours$ylab, "of", colnames(means))
  }
  if (length(axes) > 2L) {
    refuse("argument", "only one or two features can be drawn")
  } else if (length(axes) == 2L) {
    plot_surface(axes, means, ...)
  } else if (is.factor(axes[[1L]])) {
    plot_levels(axes[[1L]], means, ours, ...)
  } else {
    order <- order(axes[[1L]])
    draw_curves(axes[[1L]][order], means[order, , drop = FALSE], ours, ...)
  }
  invisible(x)
}
